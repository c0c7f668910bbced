"""Moves a reshape past element-wise layers, so that they can be fused with the layer before it."""

from __future__ import annotations

import math
from typing import Any

from armnn_py.graph import Layer, Network, OutputSlot
from armnn_py.graph.editing import first_readers
from armnn_py.layers import ReshapeLayer
from armnn_py.optimizer.passes.matching import has_per_axis_scales, in_slots_of
from armnn_py.optimizer.passes.moving import padded_shape, reshaped, runs_of_axes
from armnn_py.tensor import Shape


def sink_reshape(network: Network, layer: Layer[Any]) -> OutputSlot | None:
    """Turn ``layer(reshape(x))`` into ``reshape(layer(x))``."""
    if not layer.is_elementwise or not any(isinstance(x.layer, ReshapeLayer) for x in layer.inputs):
        return None
    shape = layer.output.shape
    whole = [x for x in layer.inputs if x.shape == shape and x.constant is None]
    # An operand that only this layer reads may be fused with it as things are.
    if any(x.connection_count == 1 and not isinstance(x.layer, ReshapeLayer) for x in whole):
        return None
    reshapes = [x.layer for x in whole if isinstance(x.layer, ReshapeLayer) and _hides_producer(x)]
    if not reshapes or has_per_axis_scales(layer):
        return None
    target = reshapes[0].inputs[0].shape
    sources = []
    for x in layer.inputs:
        if (operand_shape := _operand_shape(x.shape, shape, target)) is None:
            return None
        sources.append(reshaped(network, x, operand_shape))
    return reshaped(network, network.add_like(layer, in_slots_of(layer, sources)).output, shape)


def _hides_producer(view: OutputSlot) -> bool:
    x = view.layer.inputs[0]
    is_computed_for_view = bool(x.layer.inputs) and x.connection_count == 1
    return is_computed_for_view and all(reader.is_elementwise for reader in first_readers(view))


def _operand_shape(operand: Shape, shape: Shape, target: Shape) -> Shape | None:
    """Give the shape in which an operand that broadcasts to ``shape`` does the same for ``target``."""
    if math.prod(operand) == 1:
        return ()
    if 0 in shape:
        return None
    # Along a run of neighbouring axes, the operand either varies or is broadcast.
    varies: list[bool] = []
    run_sizes: list[int] = []
    for own, size in zip(padded_shape(operand, len(shape)), shape, strict=True):
        if size == 1:
            continue
        if not varies or varies[-1] != (own != 1):
            varies.append(own != 1)
            run_sizes.append(1)
        run_sizes[-1] *= size
    if (runs := runs_of_axes(run_sizes, target)) is None:
        return None
    return tuple(size if axis in runs and varies[runs[axis]] else 1 for axis, size in enumerate(target))
