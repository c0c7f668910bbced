"""Sliding windows, on arrays whose channels are last."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from armnn_py.layers import DataLayout

Index = tuple[slice, ...]


def channels_last(x: np.ndarray, layout: DataLayout) -> np.ndarray:
    """View an array that is in ``layout`` with its channels last."""
    return np.moveaxis(x, layout.channel_axis(x.ndim), -1)


def in_layout(x: np.ndarray, layout: DataLayout) -> np.ndarray:
    """View an array whose channels are last in ``layout``."""
    return np.moveaxis(x, -1, layout.channel_axis(x.ndim))


def taps(
    counts: Sequence[int], space: Sequence[int], window: Sequence[int], descriptor: Any
) -> Iterator[tuple[tuple[int, ...], Index, Index]]:
    """For each position in a window, give it, the windows in which it is not padding, and what it meets.

    ``counts`` windows slide over ``space`` by the descriptor's stride, dilation and padding. The two indices
    begin with the batch axis.
    """
    axes = map(_axis_taps, counts, space, window, descriptor.stride, descriptor.dilation, descriptor.padding)
    for combination in itertools.product(*axes):
        tap, windows, pixels = zip(*combination, strict=True)
        yield tap, (slice(None), *windows), (slice(None), *pixels)


def _axis_taps(
    count: int, size: int, window: int, stride: int, dilation: int, padding: tuple[int, int]
) -> Iterator[tuple[int, slice, slice]]:
    for tap in range(window):
        pixels = range(tap * dilation - padding[0], tap * dilation - padding[0] + count * stride, stride)
        inside = clipped(pixels, 0, size)
        if inside:
            first = pixels.index(inside.start)
            yield tap, slice(first, first + len(inside)), slice(inside.start, inside.stop, stride)


def clipped(positions: range, start: int, stop: int) -> range:
    """Give those of some rising positions that lie in ``range(start, stop)``."""
    before, within = (len(range(positions.start, end, positions.step)) for end in (start, stop))
    return positions[before:within]
