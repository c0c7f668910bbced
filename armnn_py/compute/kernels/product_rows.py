"""The two ways in which a matrix product reads its rows: where they lie, or from a private copy."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

from armnn_py.compute.arrays import Array
from armnn_py.compute.kernel import blocks
from armnn_py.compute.kernels.arithmetic import Arithmetic
from armnn_py.compute.kernels.window import Window, inside, sources, tap_count
from armnn_py.compute.values import Pointer, Position, Value

#: A pointer for each row of a tile, the step of the depth at which they start, and how many steps they hold.
Run = tuple[list[Pointer], Position, int]


class InPlaceRows:
    """Reads the input itself, one tap at a time. A tap in the padding points at a row of zeros."""

    def __init__(
        self,
        x: Array,
        zeros: Array | None,
        batch: Sequence[Position],
        shape: tuple[int, ...],
        count: Position,
        window: Window,
        arithmetic: Arithmetic,
    ) -> None:
        self.k, self.zeros, self.batch, self.window, self.arithmetic = x.k, zeros, batch, window, arithmetic
        self.count, self.channels, self.stride = count, x.shape[-1], x.operand.strides[-1]
        still = len(shape) - len(window)
        self.x = x.merged(*[1] * len(batch), still, *[1] * len(window), 1)
        self._shape = (math.prod(shape[:still]), *shape[still:])

    def coordinates(self, row: Position, tile_rows: int) -> Sequence[Position]:
        """Give a row's output coordinates. A row past the end repeats the last."""
        whole = isinstance(self.count, int) and self.count % tile_rows == 0
        row = row if whole else self.k.at_most(self.k.index(row), self.count - 1)
        return self.k.unravel(row, self._shape)

    def locate(
        self, coordinates: Sequence[Position], tap: Sequence[Position]
    ) -> tuple[Pointer, Value | bool]:
        """Give where one tap of a row lies, and whether that is in the input."""
        space = sources(self.window, coordinates[1:], tap)
        pointer = self.x.pointer + self.x.offset((*self.batch, coordinates[0], *space, 0))
        return pointer, inside(self.k, self.window, space)

    def tap_number(self, tap: Sequence[Position]) -> Position:
        """Count the taps before this one."""
        return sum(t * tap_count(self.window[axis + 1 :]) for axis, t in enumerate(tap))

    def runs(self, first_row: Position, count: int) -> Iterator[Run]:
        """Visit the depth of a tile's rows."""
        rows = [self.coordinates(first_row + row, count) for row in range(count)]
        for tap in self.k.each([slide.size for slide in self.window]):
            places = [self.locate(row, tap) for row in rows]
            zeros = self.zeros and self.zeros.pointer
            yield (
                [self.k.select(ok, p, zeros) for p, ok in places],
                self.tap_number(tap) * self.channels,
                self.channels,
            )

    def read(self, pointer: Pointer, turn: Position, unroll: int, part: int) -> Value:
        """Read one step of a row."""
        if self.k.target.multiplies_by_lane and self.stride == 1:
            return self.arithmetic.widen(pointer.vector(turn * unroll, unroll)).part(part)
        return self.arithmetic.widen(pointer[(turn * unroll + part) * self.stride])


class StagedRows:
    """Copies a block of rows to private memory first: converted once, with their taps side by side."""

    def __init__(
        self, source: InPlaceRows, tiles: tuple[Position, Position], tile_rows: int, most_tiles: int
    ) -> None:
        first, stop, capacity = tiles[0] * tile_rows, tiles[1] * tile_rows, most_tiles * tile_rows
        self.k, self.source, self.first, self.arithmetic = source.k, source, first, source.arithmetic
        depth = tap_count(source.window) * source.channels
        self.steps = blocks(depth, self.arithmetic.step)
        self.pitch = self.steps * self.arithmetic.step
        self.scratch = self.k.scratch(self.arithmetic.input, capacity * self.pitch)
        with self.k.loop(first, stop) as row:
            line = self.scratch + (row - first) * self.pitch
            self._stage(line, source.coordinates(row, tile_rows))
            for unused in range(depth, self.pitch):
                line[unused] = 0

    def _stage(self, line: Pointer, coordinates: Sequence[Position]) -> None:
        k, source, window = self.k, self.source, self.source.window
        sizes = [slide.size for slide in window]
        # Away from the borders, the taps along the width are usually one run of memory.
        is_run = (
            bool(window)
            and source.x.operand.strides[-2] * window[-1].dilation == source.channels * source.stride
        )
        is_clear: Any = False
        if is_run:
            corners = ([0] * len(sizes), [size - 1 for size in sizes])
            is_clear = k.all_of(source.locate(coordinates, corner)[1] for corner in corners)
            with k.when(is_clear):
                for outer in k.each(sizes[:-1], unroll=3):
                    start = line + source.tap_number((*outer, 0)) * source.channels
                    self._copy(start, source.locate(coordinates, (*outer, 0))[0], sizes[-1] * source.channels)
        if is_clear is True:
            return
        meets_border: Any = True if is_clear is False else ~is_clear
        with k.when(meets_border):
            for tap in k.each(sizes):
                start = line + source.tap_number(tap) * source.channels
                pointer, is_inside = source.locate(coordinates, tap)
                with k.when(is_inside):
                    self._copy(start, pointer, source.channels)
                if isinstance(is_inside, Value):
                    with k.when(~is_inside):
                        for at in k.vectors(source.channels, k.target.vector_lanes):
                            start[at] = self.arithmetic.padding

    def _copy(self, destination: Pointer, source: Pointer, count: int) -> None:
        for at in self.k.vectors(count, self.k.target.vector_lanes):
            destination[at] = self.arithmetic.widen(source[at * self.source.stride])

    def runs(self, first_row: Position, count: int) -> Iterator[Run]:
        """Visit the depth of a tile's rows, which is one run."""
        start = self.scratch + (first_row - self.first) * self.pitch
        yield [start + row * self.pitch for row in range(count)], 0, self.steps

    def read(self, pointer: Pointer, turn: Position, unroll: int, part: int) -> Value:
        """Read one step of a row."""
        step = self.arithmetic.step
        if self.k.target.multiplies_by_lane:
            return pointer.vector(turn * unroll * step, unroll * step).part(part * step, step)
        return pointer.vector((turn * unroll + part) * step, step)
