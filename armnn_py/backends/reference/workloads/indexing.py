"""Layers that read or write at positions which another tensor gives."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from armnn_py.backends.reference.workload import RefMovementWorkload, RefRealWorkload, rounded
from armnn_py.backends.workload import LayerT
from armnn_py.layers import GatherElementsLayer, GatherLayer, GatherNdLayer, ScatterNdLayer


def _in_range(coordinates: Sequence[np.ndarray], sizes: Sequence[int], shape: Sequence[int]) -> np.ndarray:
    """Tell, in ``shape``, where each coordinate lies in its axis, counting from either end."""
    valid = np.ones(shape, bool)
    for coordinate, size in zip(coordinates, sizes, strict=False):
        valid &= (coordinate >= -size) & (coordinate < size)
    return valid


class RefLookupWorkload(RefMovementWorkload[LayerT]):
    """The base of the gathers: NumPy's indexing by arrays, where an index out of range reads a real zero.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (3,), "uint8", ann.Quantization(1.0, 128))
    >>> i = net.add_input("i", (2,), "int32")
    >>> net.add_output("y", net.add_gather(x, i))
    >>> ann.Model(net, ["CpuRef"]).run(np.uint8([10, 20, 30]), np.int32([-1, 3]))[0].tolist()
    [30, 128]
    """

    def look_up(self, x: np.ndarray, coordinates: Sequence[np.ndarray], shape: Sequence[int]) -> np.ndarray:
        """Index the leading axes of ``x`` with coordinates that broadcast to ``shape``."""
        valid = _in_range(coordinates, x.shape, shape)
        y = np.full((*shape, *x.shape[len(coordinates) :]), self.element(0))
        y[valid] = x[tuple(np.broadcast_to(coordinate, shape)[valid] for coordinate in coordinates)]
        return y


class RefGatherWorkload(RefLookupWorkload[GatherLayer]):
    """Index one axis with the indices, and each axis before it with its own positions.

    Examples
    --------
    With a batch dimension, each row has its own index.

    >>> net = ann.Network()
    >>> x = net.add_input("x", (2, 3), "int32")
    >>> i = net.add_input("i", (2, 1), "int32")
    >>> net.add_output("y", net.add_gather(x, i, axis=1, batch_dims=1))
    >>> ann.Model(net, ["CpuRef"]).run(np.int32([[1, 2, 3], [4, 5, 6]]), np.int32([[2], [0]]))[0].tolist()
    [[3], [4]]
    """

    def compute(self, x: np.ndarray, indices: np.ndarray) -> np.ndarray:
        axis, shared = self.layer.descriptor.axis % x.ndim, self.layer.descriptor.batch_dims
        shape = x.shape[:axis] + indices.shape[shared:]
        chosen = np.expand_dims(indices, tuple(range(shared, axis)))
        return self.look_up(x, [*np.indices(shape, sparse=True)[:axis], chosen], shape)


class RefGatherNdWorkload(RefLookupWorkload[GatherNdLayer]):
    """Index the leading axes, taking one coordinate from each entry of the indices' last axis.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2, 2), "int32")
    >>> i = net.add_input("i", (2, 2), "int32")
    >>> net.add_output("y", net.add_gather_nd(x, i))
    >>> ann.Model(net, ["CpuRef"]).run(np.int32([[1, 2], [3, 4]]), np.int32([[1, 0], [0, 1]]))[0].tolist()
    [3, 2]
    """

    def compute(self, x: np.ndarray, indices: np.ndarray) -> np.ndarray:
        shape = indices.shape[:-1]
        batch = np.indices(shape, sparse=True)[: self.layer.descriptor.batch_dims]
        return self.look_up(x, [*batch, *np.moveaxis(indices, -1, 0)], shape)


class RefGatherElementsWorkload(RefLookupWorkload[GatherElementsLayer]):
    """Index with each output element's own position, but with the index in place of one coordinate.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2, 2), "int32")
    >>> i = net.add_input("i", (1, 2), "int32")
    >>> net.add_output("y", net.add_gather_elements(x, i, axis=0))
    >>> ann.Model(net, ["CpuRef"]).run(np.int32([[1, 2], [3, 4]]), np.int32([[1, 0]]))[0].tolist()
    [[3, 2]]
    """

    def compute(self, x: np.ndarray, indices: np.ndarray) -> np.ndarray:
        coordinates: list[np.ndarray] = list(np.indices(indices.shape, sparse=True))
        coordinates[self.layer.descriptor.axis] = indices
        return self.look_up(x, coordinates, indices.shape)


_SCATTER: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "update": lambda old, new: new,
    "add": np.add,
    "sub": np.subtract,
    "max": np.maximum,
    "min": np.minimum,
    "mul": np.multiply,
}


def _turns(targets: np.ndarray) -> list[np.ndarray]:
    """Group the positions that name their target for the first time, for the second, and so on."""
    order = np.argsort(targets, kind="stable")
    turn = np.arange(len(order)) - np.searchsorted(targets[order], targets[order])
    return np.split(order[np.argsort(turn, kind="stable")], np.cumsum(np.bincount(turn))[:-1])


class RefScatterNdWorkload(RefRealWorkload[ScatterNdLayer]):
    """Apply updates to a copy of the input, in order, rounding after each one.

    They go in turns, so that NumPy does many at once: each target's first update, then each one's second.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2,), "int32")
    >>> i = net.add_input("i", (3, 1), "int32")
    >>> net.add_output("y", net.add_scatter_nd(x, i, np.int32([2, 3, 5]), function="mul"))
    >>> ann.Model(net, ["CpuRef"]).run(np.int32([1, 1]), np.int32([[0], [1], [0]]))[0].tolist()
    [10, 3]
    """

    def compute(self, x: np.ndarray, indices: np.ndarray, updates: np.ndarray) -> np.ndarray:
        depth, coordinates = indices.shape[-1], list(np.moveaxis(indices, -1, 0))
        valid = _in_range(coordinates, x.shape, indices.shape[:-1])
        targets = np.zeros(np.count_nonzero(valid), np.int64)
        for coordinate, size in zip(coordinates, x.shape, strict=False):
            targets = targets * size + coordinate[valid] % size
        rows, updates = x.reshape(math.prod(x.shape[:depth]), *x.shape[depth:]).copy(), updates[valid]
        combine = _SCATTER[self.layer.descriptor.function]
        for turn in _turns(targets):
            rows[targets[turn]] = rounded(combine(rows[targets[turn]], updates[turn]), self.layer.output.info)
        return rows.reshape(x.shape)
