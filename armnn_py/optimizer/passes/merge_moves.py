"""Consecutive transposes, reshapes, slices and reinterpretations become one, or none."""

from __future__ import annotations

import operator

from armnn_py.graph import Network, OutputSlot
from armnn_py.layers import ReinterpretLayer, ReshapeLayer, SliceLayer, TransposeLayer
from armnn_py.optimizer.passes.moving import moves_data, reshaped, transposed


def merge_transposes(network: Network, layer: TransposeLayer) -> OutputSlot | None:
    """Two transposes become one, and one that leaves every axis in place vanishes."""
    x, axes = layer.inputs[0], layer.axes
    if isinstance(x.layer, TransposeLayer) or list(axes) == sorted(axes):
        return transposed(network, x, axes)
    return None


def merge_reshapes(network: Network, layer: ReshapeLayer) -> OutputSlot | None:
    """Two reshapes become one, and one to the same shape vanishes."""
    x, shape = layer.inputs[0], layer.output.shape
    if isinstance(x.layer, ReshapeLayer) or x.shape == shape:
        return reshaped(network, x, shape)
    return None


def merge_slices(network: Network, layer: SliceLayer) -> OutputSlot | None:
    """A box within a box is a box."""
    outer = layer.inputs[0].layer
    if not isinstance(outer, SliceLayer) or not outer.inputs[0].info.same_elements(outer.output.info):
        return None
    begin = map(operator.add, outer.descriptor.begin, layer.descriptor.begin)
    return network.add_like(layer, outer.inputs, begin=tuple(begin)).output


def merge_reinterprets(network: Network, layer: ReinterpretLayer) -> OutputSlot | None:
    """Only the last of several reinterpretations counts."""
    x = layer.inputs[0]
    if x.info == layer.output.info:
        return x
    if isinstance(x.layer, ReinterpretLayer):
        return network.add_like(layer, x.layer.inputs).output
    return None


def transpose_as_reshape(network: Network, layer: TransposeLayer) -> OutputSlot | None:
    """A transpose that moves only axes of size 1 needs no work."""
    x = layer.inputs[0]
    if x.info.is_per_axis or moves_data(x.shape, layer.axes):
        return None
    return reshaped(network, x, layer.output.shape)
