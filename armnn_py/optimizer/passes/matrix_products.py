"""Gives matrix products the form that is quickest: constant weights, and no transposes before them."""

from __future__ import annotations

import math

from armnn_py.graph import Network, OutputSlot
from armnn_py.layers import BatchMatMulLayer, FullyConnectedLayer, ReshapeLayer, TransposeLayer
from armnn_py.optimizer.passes.matching import private_producer
from armnn_py.optimizer.passes.moving import (
    Axes,
    before_transpose,
    inverse,
    moves_data,
    padded_shape,
    reshaped,
    reshaped_weights,
    transposed,
)
from armnn_py.tensor import MAX_RANK


def product_as_fully_connected(network: Network, layer: BatchMatMulLayer) -> OutputSlot | None:
    """A product with one constant matrix on the right is fully connected, so the matrix is packed once."""
    a, b = layer.inputs
    if b.constant is None or math.prod(b.shape[:-2]) != 1:
        return None
    transpose_a, transpose_b = layer.descriptor.transpose_a, layer.descriptor.transpose_b
    result = network.add_fully_connected(
        transposed(network, a, _swap_last_two(a)) if transpose_a else a,
        reshaped_weights(network, b, b.shape[-2:], axis=0 if transpose_b else 1),
        transpose_weights=transpose_b,
        dtype=layer.dtype,
        quantization=layer.quantization,
    )
    return reshaped(network, result, padded_shape(result.shape, b.info.rank))


def fold_transposes_into_product(network: Network, layer: BatchMatMulLayer) -> OutputSlot | None:
    """Flip a flag of the product if that removes a transpose, or lets the one of ``b`` copy whole rows."""
    sources, flags = layer.inputs, {}
    for index, flag in enumerate(("transpose_a", "transpose_b")):
        x = sources[index]
        if not isinstance(x.layer, TransposeLayer) or not moves_data(x.layer.inputs[0].shape, x.layer.axes):
            continue
        before, axes = before_transpose(x, _swap_last_two(x))
        keeps_rows = index == 1 and axes[-1] == len(axes) - 1 and x.connection_count == 1
        if not moves_data(before.shape, axes) or keeps_rows:
            sources[index] = transposed(network, before, axes)
            flags[flag] = not getattr(layer.descriptor, flag)
    return network.add_like(layer, sources, **flags).output if flags else None


def fold_transpose_into_weights(network: Network, layer: FullyConnectedLayer) -> OutputSlot | None:
    """Where a tensor is transposed only to be flattened into rows, reorder the weights instead."""
    rows, weights, bias = layer.inputs[0], layer.inputs[1], layer.sources[2]
    flatten = private_producer(rows, ReshapeLayer)
    transpose = flatten and private_producer(flatten.inputs[0], TransposeLayer)
    if not transpose or weights.constant is None or not rows.info.size:
        return None
    axes, shape = transpose.axes, transpose.output.shape
    kept = next((n for n in range(len(shape)) if math.prod(shape[n:]) == rows.shape[-1]), None)
    if kept is None or axes[:kept] != tuple(range(kept)) or len(shape) - kept >= MAX_RANK:
        return None
    by_rows = weights if layer.descriptor.transpose_weights else transposed(network, weights, (1, 0))
    order = (0, *[axis - kept + 1 for axis in inverse(axes)[kept:]])
    unflattened = reshaped_weights(network, by_rows, (by_rows.shape[0], *shape[kept:]), axis=0)
    reordered = reshaped_weights(network, transposed(network, unflattened, order), by_rows.shape, axis=0)
    x = reshaped(network, transpose.inputs[0], rows.shape)
    return network.add_like(layer, [x, reordered, bias], transpose_weights=True).output


def _swap_last_two(x: OutputSlot) -> Axes:
    rank = x.info.rank
    return (*range(rank - 2), rank - 1, rank - 2)
