"""Expands a sparse constant, which is stored as nested levels that are each dense or compressed."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from armnn_py.errors import ParseError, UnsupportedError
from armnn_py.formats.flatbuffer import Table
from armnn_py.formats.tflite import schema
from armnn_py.limits import check
from armnn_py.tensor import TensorInfo

_INDEX_CODES = {1: "i", 2: "H", 3: "B"}


def densify(values: np.ndarray, info: TensorInfo, sparsity: Table) -> np.ndarray:
    """Give the flat dense form of a tensor, in which each element that is not stored is zero."""
    check("table_entries", info.size, f"a sparse tensor of {info}")
    if not info.size:
        raise UnsupportedError(f"a sparse tensor has at least one element, got {info}")
    levels = sparsity.tables("dim_metadata", schema.DIMENSION)
    order, blocked = sparsity.numbers("traversal_order", "i"), sparsity.numbers("block_map", "i")
    extents, steps = _axes(info.shape, order, blocked, levels)
    # Each level turns the positions reached so far into those of their children.
    positions = np.zeros(1, np.int64)
    for axis, level in zip(order, levels, strict=True):
        if level.scalar("format", "b") == 0:
            if level.scalar("dense_size", "i") != extents[axis]:
                raise ParseError(
                    f"expected dense level {axis} of a sparse tensor to have size {extents[axis]}"
                )
            positions = np.add.outer(positions, np.arange(extents[axis]) * steps[axis]).ravel()
        else:
            counts, indices = _compressed(level, positions.size, extents[axis])
            positions = np.repeat(positions, counts) + indices * steps[axis]
    if positions.size != values.size:
        raise ParseError(f"expected {positions.size:,} values in a sparse tensor, got {values.size:,}")
    dense = np.zeros(info.size, info.dtype)
    dense[positions] = values
    return dense


def _axes(
    shape: Sequence[int], order: Sequence[int], blocked: Sequence[int], levels: Sequence[Table]
) -> tuple[list[int], list[int]]:
    """Give the extent and the flat step of each of the tensor's axes, then of each axis of its blocks."""
    rank = len(shape)
    is_permutation = sorted(order) == list(range(rank + len(blocked))) and len(levels) == len(order)
    if not is_permutation or len(set(blocked) & set(range(rank))) != len(blocked):
        raise ParseError(
            f"the traversal order {order[:16]} and block map {blocked[:8]} do not fit rank {rank}"
        )
    extents, steps = list(shape), [math.prod(shape[axis + 1 :]) for axis in range(rank)]
    for block_axis, axis in enumerate(blocked, rank):
        size = levels[order.index(block_axis)].scalar("dense_size", "i")
        if size < 1 or shape[axis] % size:
            raise ParseError(f"expected a sparse block that divides {shape[axis]}, got {size}")
        extents.append(size)
        steps.append(steps[axis])
        extents[axis] //= size
        steps[axis] *= size
    return extents, steps


def _compressed(level: Table, parents: int, extent: int) -> tuple[np.ndarray, np.ndarray]:
    """Give the number of children of each parent, and the index of each child."""
    segments, indices = _index_vector(level, "segments"), _index_vector(level, "indices")
    counts = np.diff(segments)
    covers = segments.size == parents + 1 and segments[0] == 0 and segments[-1] == indices.size
    if not covers or ((counts < 0) | (counts > extent)).any() or ((indices < 0) | (indices >= extent)).any():
        raise ParseError(f"expected {parents} segments of indices below {extent} in a sparse tensor")
    return counts, indices


def _index_vector(level: Table, field: str) -> np.ndarray:
    code = _INDEX_CODES.get(level.scalar(f"{field}_type", "B"))
    table = level.table(field, schema.INDEX_VECTOR)
    if code is None or table is None:
        raise ParseError(f"expected the {field} of a compressed level of a sparse tensor")
    return table.array("values", code).astype(np.int64)
