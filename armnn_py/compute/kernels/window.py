"""The geometry of a sliding window, for convolutions and pooling."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from armnn_py.compute.builder import Builder
from armnn_py.compute.values import Position, Value


@dataclass(frozen=True)
class Slide:
    """How a window moves along one axis."""

    #: The positions in the input, in the output, and in the window.
    extent: int
    count: int
    size: int
    stride: int = 1
    dilation: int = 1
    #: The padding before the input.
    before: int = 0

    def source(self, output: Position, tap: Position) -> Position:
        """Give the input position that one tap of one window reads. It may lie in the padding."""
        return output * self.stride + tap * self.dilation - self.before

    @property
    def interior(self) -> range:
        """The outputs whose windows lie wholly in the input."""
        first = min(max(-(-self.before // self.stride), 0), self.count)
        last = (self.extent - 1 + self.before - (self.size - 1) * self.dilation) // self.stride
        return range(first, max(first, min(last + 1, self.count)))

    @property
    def is_padded(self) -> bool:
        """Whether any window leaves the input."""
        return len(self.interior) < self.count

    @property
    def padding(self) -> tuple[int, int]:
        """How far the windows reach before the input and after it."""
        end = (self.count - 1) * self.stride + (self.size - 1) * self.dilation + 1 - self.before
        return max(self.before, 0), max(end - self.extent, 0)

    def holds(self, k: Builder, position: Position) -> Value | bool:
        """Tell whether a position from :meth:`source` lies in the input."""
        return k.index(position).within(self.extent) if self.is_padded else True


Window = tuple[Slide, ...]


def tap_count(window: Window) -> int:
    """Count the elements of a window."""
    return math.prod(slide.size for slide in window)


def sources(window: Window, output: Sequence[Position], tap: Sequence[Position]) -> list[Position]:
    """Give the input coordinates that one tap of one window reads."""
    return [slide.source(o, t) for slide, o, t in zip(window, output, tap, strict=True)]


def inside(k: Builder, window: Window, coordinates: Sequence[Position]) -> Value | bool:
    """Tell whether input coordinates lie in the input; plain ``True`` if they always do."""
    return k.all_of(slide.holds(k, c) for slide, c in zip(window, coordinates, strict=True))
