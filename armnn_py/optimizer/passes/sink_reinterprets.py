"""Keeps a tensor quantised through the layers that ONNX applies to its plain integers."""

from __future__ import annotations

from typing import Any

from armnn_py.graph import Layer, Network, OutputSlot
from armnn_py.layers import Pooling2dLayer, ReinterpretLayer, ReshapeLayer, SliceLayer, TransposeLayer
from armnn_py.optimizer.passes.fold_padding import may_have_empty_window

#: Layers that pick stored values out of their input, whatever those stand for.
PickingLayer = Pooling2dLayer | ReshapeLayer | SliceLayer | TransposeLayer


def sink_reinterpret(network: Network, layer: Layer[Any]) -> OutputSlot | None:
    """Drop the quantisation after the layer instead of before, where the next layer may put it back."""
    plain = layer.inputs[0]
    if not isinstance(plain.layer, ReinterpretLayer) or plain.info.is_quantized:
        return None
    x = plain.layer.inputs[0]
    if x.info.is_per_axis or x.info.data_type.itemsize > 2:
        return None
    if isinstance(layer, Pooling2dLayer) and may_have_empty_window(layer, layer.descriptor.padding, x):
        return None  # such a window gives a real zero, which depends on the zero point
    return network.add_reinterpret(network.add_like(layer, [x], dtype=None).output)
