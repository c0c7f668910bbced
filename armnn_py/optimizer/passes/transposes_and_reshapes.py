"""Lets a transpose pass a reshape, so that it can meet another."""

from __future__ import annotations

from armnn_py.graph import Network, OutputSlot
from armnn_py.layers import ReshapeLayer, TransposeLayer
from armnn_py.optimizer.passes.matching import private_producer
from armnn_py.optimizer.passes.moving import (
    Axes,
    inverse,
    moves_data,
    permuted,
    reshaped,
    runs_of_axes,
    transposed,
)
from armnn_py.optimizer.passes.sink_transposes import can_vanish, meets_transpose
from armnn_py.tensor import Shape


def sink_past_reshape(network: Network, layer: ReshapeLayer) -> OutputSlot | None:
    """Turn ``reshape(transpose(x))`` into ``transpose(reshape(x))``."""
    transpose = layer.inputs[0].layer
    if not isinstance(transpose, TransposeLayer):
        return None
    x, shape = transpose.inputs[0], layer.output.shape
    if not moves_data(x.shape, transpose.axes):
        return reshaped(network, x, shape)
    axes = _transposition_after(x.shape, transpose.axes, shape)
    if axes is None or not (can_vanish(transpose.output) or meets_transpose(layer)):
        return None
    return transposed(network, reshaped(network, x, permuted(shape, inverse(axes))), axes)


def lift_past_reshape(network: Network, layer: TransposeLayer) -> OutputSlot | None:
    """In transpose → reshape → transpose, merge the second transpose with a first that could not sink."""
    reshape = private_producer(layer.inputs[0], ReshapeLayer)
    if not reshape or not private_producer(reshape.inputs[0], TransposeLayer):
        return None
    # Read from the output backwards, this is a transpose followed by a reshape.
    x, shape = reshape.inputs[0], layer.output.shape
    backwards = _transposition_after(shape, inverse(layer.axes), x.shape)
    if backwards is None:
        return None
    return reshaped(network, transposed(network, x, inverse(backwards)), shape)


def _transposition_after(source: Shape, axes: Axes, target: Shape) -> Axes | None:
    """Find the transposition that, after a reshape, equals ``axes`` and then a reshape to ``target``.

    There is one unless the reshape merges axes that are not neighbours, in the same order, in ``source``.
    """
    if 0 in source:
        return None
    long_axes = [axis for axis, size in enumerate(source) if size != 1]
    # A run is axes that are neighbours both before and after the transposition.
    run_starts: list[int] = []
    run_sizes: list[int] = []
    previous = None
    for place in (long_axes.index(axis) for axis in axes if source[axis] != 1):
        if place - 1 != previous:
            run_starts.append(place)
            run_sizes.append(1)
        run_sizes[-1] *= source[long_axes[place]]
        previous = place
    if (runs := runs_of_axes(run_sizes, target)) is None:
        return None
    in_source_order = iter(sorted(runs, key=lambda axis: run_starts[runs[axis]]))
    return inverse([next(in_source_order) if axis in runs else axis for axis in range(len(target))])
