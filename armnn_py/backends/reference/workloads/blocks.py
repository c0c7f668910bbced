"""Layers that move blocks of pixels to and from the batch or the channels."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from armnn_py.backends.reference.windows import channels_last, in_layout
from armnn_py.backends.reference.workload import RefMovementWorkload
from armnn_py.layers import BatchToSpaceNdLayer, DepthToSpaceLayer, SpaceToBatchNdLayer, SpaceToDepthLayer


def _grids(block: Sequence[int]) -> list[tuple[slice, ...]]:
    """For each position in a block, in row-major order, index that position of every block of an image."""
    return [(slice(None), *map(slice, start, [None] * len(block), block)) for start in np.ndindex(*block)]


def _interleaved(parts: Sequence[np.ndarray], block: Sequence[int]) -> np.ndarray:
    batch, *space, channels = parts[0].shape
    y = np.empty((batch, *np.multiply(space, block), channels), parts[0].dtype)
    for grid, part in zip(_grids(block), parts, strict=True):
        y[grid] = part
    return y


class RefSpaceToBatchNdWorkload(RefMovementWorkload[SpaceToBatchNdLayer]):
    """Define the result of :class:`~armnn_py.layers.SpaceToBatchNdLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        d = self.layer.descriptor
        padded = np.pad(
            channels_last(x, d.layout), [(0, 0), *d.padding, (0, 0)], constant_values=self.element(0)
        )
        return in_layout(np.concatenate([padded[grid] for grid in _grids(d.block_shape)]), d.layout)


class RefBatchToSpaceNdWorkload(RefMovementWorkload[BatchToSpaceNdLayer]):
    """Define the result of :class:`~armnn_py.layers.BatchToSpaceNdLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        d = self.layer.descriptor
        y = _interleaved(np.split(channels_last(x, d.layout), math.prod(d.block_shape)), d.block_shape)
        kept = [slice(start, size - end) for size, (start, end) in zip(y.shape[1:-1], d.crops, strict=True)]
        return in_layout(y[:, *kept], d.layout)


class RefSpaceToDepthWorkload(RefMovementWorkload[SpaceToDepthLayer]):
    """Define the result of :class:`~armnn_py.layers.SpaceToDepthLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        d = self.layer.descriptor
        x = channels_last(x, d.layout)
        return in_layout(np.concatenate([x[grid] for grid in _grids([d.block_size] * 2)], -1), d.layout)


class RefDepthToSpaceWorkload(RefMovementWorkload[DepthToSpaceLayer]):
    """Define the result of :class:`~armnn_py.layers.DepthToSpaceLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        d = self.layer.descriptor
        parts = np.split(channels_last(x, d.layout), d.block_size**2, -1)
        return in_layout(_interleaved(parts, [d.block_size] * 2), d.layout)
