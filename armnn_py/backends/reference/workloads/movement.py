"""Layers that reorder, pad, join and cut tensors."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from armnn_py.backends.reference.workload import RefMovementWorkload
from armnn_py.layers import (
    BroadcastToLayer,
    ChannelShuffleLayer,
    ConcatLayer,
    PaddingMode,
    PadLayer,
    PermuteLayer,
    ReverseLayer,
    SliceLayer,
    SplitterLayer,
    StackLayer,
    StridedSliceLayer,
    TileLayer,
    TransposeLayer,
)


def _box(x: np.ndarray, begin: Sequence[int], size: Sequence[int]) -> np.ndarray:
    return x[tuple(slice(start, start + n) for start, n in zip(begin, size, strict=True))]


class RefTransposeWorkload(RefMovementWorkload[TransposeLayer]):
    """Define the result of :class:`~armnn_py.layers.TransposeLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        return x.transpose(self.layer.axes)


class RefPermuteWorkload(RefMovementWorkload[PermuteLayer]):
    """Define the result of :class:`~armnn_py.layers.PermuteLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        return np.moveaxis(x, range(x.ndim), self.layer.descriptor.mappings)


class RefReverseWorkload(RefMovementWorkload[ReverseLayer]):
    """Define the result of :class:`~armnn_py.layers.ReverseLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        return np.flip(x, self.layer.descriptor.axes)


class RefChannelShuffleWorkload(RefMovementWorkload[ChannelShuffleLayer]):
    """Define the result of :class:`~armnn_py.layers.ChannelShuffleLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        d = self.layer.descriptor
        channels = x.shape[d.axis]
        return x.take(np.arange(channels).reshape(d.groups, channels // d.groups).T.ravel(), d.axis)


class RefPadWorkload(RefMovementWorkload[PadLayer]):
    """Define the result of :class:`~armnn_py.layers.PadLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        d = self.layer.descriptor
        if d.mode is PaddingMode.CONSTANT:
            y = np.full(self.layer.output.shape, self.element(d.value))
            y[tuple(slice(before, before + n) for (before, _), n in zip(d.padding, x.shape, strict=True))] = x
            return y
        for axis, (before, after) in enumerate(d.padding):
            if before or after:
                x = x.take(_mirrored(np.arange(-before, x.shape[axis] + after), x.shape[axis], d.mode), axis)
        return x


def _mirrored(positions: np.ndarray, size: int, mode: PaddingMode) -> np.ndarray:
    """Give the position in ``range(size)`` that each position is a copy of."""
    if mode is PaddingMode.EDGE or size == 1:
        return positions.clip(0, size - 1)
    if mode is PaddingMode.WRAP:
        return positions % size
    if mode is PaddingMode.REFLECT:
        return np.minimum(positions % (2 * size - 2), -positions % (2 * size - 2))
    return np.minimum(positions % (2 * size), (-1 - positions) % (2 * size))


class RefConcatWorkload(RefMovementWorkload[ConcatLayer]):
    """Define the result of :class:`~armnn_py.layers.ConcatLayer`."""

    def compute(self, *xs: np.ndarray) -> np.ndarray:
        return np.concatenate(xs, self.layer.descriptor.axis)


class RefStackWorkload(RefMovementWorkload[StackLayer]):
    """Define the result of :class:`~armnn_py.layers.StackLayer`."""

    def compute(self, *xs: np.ndarray) -> np.ndarray:
        return np.stack(xs, self.layer.descriptor.axis)


class RefSliceWorkload(RefMovementWorkload[SliceLayer]):
    """Define the result of :class:`~armnn_py.layers.SliceLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        return _box(x, self.layer.descriptor.begin, self.layer.descriptor.size)


class RefSplitterWorkload(RefMovementWorkload[SplitterLayer]):
    """Define the result of :class:`~armnn_py.layers.SplitterLayer`."""

    def compute(self, x: np.ndarray) -> list[np.ndarray]:
        d = self.layer.descriptor
        return [_box(x, origin, size) for origin, size in zip(d.origins, d.sizes, strict=True)]


class RefStridedSliceWorkload(RefMovementWorkload[StridedSliceLayer]):
    """Define the result of :class:`~armnn_py.layers.StridedSliceLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        index = tuple(slice(r.start, r.stop if r.stop >= 0 else None, r.step) for r in self.layer.ranges)
        return x[index].reshape(self.layer.output.shape)


class RefTileWorkload(RefMovementWorkload[TileLayer]):
    """Define the result of :class:`~armnn_py.layers.TileLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        return np.tile(x, self.layer.descriptor.multiples)


class RefBroadcastToWorkload(RefMovementWorkload[BroadcastToLayer]):
    """Define the result of :class:`~armnn_py.layers.BroadcastToLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        return np.broadcast_to(x, self.layer.descriptor.shape)
