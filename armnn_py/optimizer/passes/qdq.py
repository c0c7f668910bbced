"""Dequantize → layer → Quantize becomes the layer on quantised tensors, as exporters intend it to."""

from __future__ import annotations

import math
from typing import Any

from armnn_py.graph import Layer, Network, OutputSlot
from armnn_py.layers import (
    ActivationLayer,
    BroadcastToLayer,
    ChannelShuffleLayer,
    ConcatLayer,
    DepthToSpaceLayer,
    ElementwiseBinaryLayer,
    ElementwiseUnaryLayer,
    GatherLayer,
    LogSoftmaxLayer,
    MeanLayer,
    PadLayer,
    Pooling2dLayer,
    PreluLayer,
    QuantizeLayer,
    ReshapeLayer,
    ResizeLayer,
    ReverseLayer,
    SliceLayer,
    SoftmaxLayer,
    SpaceToDepthLayer,
    SplitterLayer,
    StridedSliceLayer,
    TileLayer,
    TransposeLayer,
)
from armnn_py.optimizer.passes.integer_products import (
    KnownProductLayer,
    add_if_valid,
    integer_product,
    integers_of,
)
from armnn_py.optimizer.passes.matching import is_float32
from armnn_py.optimizer.passes.moving import reshaped_weights
from armnn_py.tensor import DataType, Shape, TensorInfo

#: Layers whose every output element is an element of the first input, or a constant.
MovingLayer = (
    BroadcastToLayer
    | ChannelShuffleLayer
    | DepthToSpaceLayer
    | GatherLayer
    | PadLayer
    | ReshapeLayer
    | ReverseLayer
    | SliceLayer
    | SpaceToDepthLayer
    | SplitterLayer
    | StridedSliceLayer
    | TileLayer
    | TransposeLayer
)
#: Layers that compute on the real numbers that their inputs stand for, and round once.
_RealLayer = (
    ActivationLayer
    | ConcatLayer
    | ElementwiseBinaryLayer
    | ElementwiseUnaryLayer
    | LogSoftmaxLayer
    | MeanLayer
    | Pooling2dLayer
    | PreluLayer
    | ResizeLayer
    | SoftmaxLayer
)
_LONGEST_DETOUR = 8


def sink_dequantize(network: Network, layer: Layer[Any]) -> list[OutputSlot] | None:
    """Move integers rather than floats: turn ``layer(dequantize(x))`` into ``dequantize(layer(x))``."""
    x = integers_of(layer.inputs[0])
    if x is None or layer.output.info.data_type is not DataType.FLOAT32:
        return None
    if isinstance(layer, PadLayer) and layer.descriptor.value != 0:  # it may lie between two steps
        return None
    if not x.info.is_per_axis or isinstance(layer, TransposeLayer):
        moved = network.add_like(layer, [x, *layer.sources[1:]], dtype=None).outputs
    elif isinstance(layer, ReshapeLayer) and (axis := _scaled_axis(x.info, layer.output.shape)) is not None:
        moved = [reshaped_weights(network, x, layer.output.shape, axis)]
    else:
        return None
    return [network.add_dequantize(result) for result in moved]


def quantize_layer(network: Network, layer: QuantizeLayer) -> OutputSlot | None:
    """Make the layer before a Quantize work on integers. Clamps and moves may lie between the two."""
    y, real = layer.output.info, layer.inputs[0]
    if y.is_per_axis or y.data_type.itemsize > 2:
        return None
    if (x := integers_of(real)) and x.info.data_type.itemsize <= 2 and not x.info.is_per_axis:
        return network.add_like(layer, [x]).output
    detour: list[Layer[Any]] = []
    while real.connection_count == 1 and len(detour) <= _LONGEST_DETOUR:
        if result := _on_integers(network, real.layer, y):
            for passed in reversed(detour):
                result = network.add_like(passed, [result], dtype=None).output
            return result
        if not _commutes_with_rounding(real.layer):
            break
        detour.append(real.layer)
        real = real.layer.inputs[0]
    return None


def _on_integers(network: Network, layer: Layer[Any], y: TensorInfo) -> OutputSlot | None:
    if isinstance(layer, KnownProductLayer):
        return integer_product(network, layer, y)
    if not isinstance(layer, _RealLayer) or not is_float32(layer):
        return None
    sources = [integers_of(source) for source in layer.inputs]
    if any(x is None or x.info.is_per_axis or x.info.data_type.itemsize > 2 for x in sources):
        return None
    return add_if_valid(network, layer, sources, y)


def _commutes_with_rounding(layer: Layer[Any]) -> bool:
    if isinstance(layer, ActivationLayer):
        # NaN is stored as zero, which the clamp must then leave alone.
        return layer.bounds is not None and layer.bounds[0] <= 0 <= layer.bounds[1] and is_float32(layer)
    return isinstance(layer, ReshapeLayer | TransposeLayer) and is_float32(layer)


def _scaled_axis(x: TensorInfo, shape: Shape) -> int | None:
    """Find the axis of the scales after a reshape, if it is still whole."""
    assert x.quantization is not None and x.quantization.axis is not None
    old = x.quantization.axis
    before = math.prod(x.shape[:old])
    return next(
        (a for a, n in enumerate(shape) if n == x.shape[old] and math.prod(shape[:a]) == before), None
    )
