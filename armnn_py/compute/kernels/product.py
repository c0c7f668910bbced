"""The register-tiled matrix product, which is also the convolution.

Each output position is a row, whose depth is the window's taps times the channels. The weights are packed in
panels of ``tile.width`` columns: ``[panels, depth / step, width * step]``, padded with zeros.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from armnn_py.compute.arrays import Array, Output
from armnn_py.compute.builder import Builder
from armnn_py.compute.kernel import Kernel, blocks
from armnn_py.compute.kernels.arithmetic import Arithmetic, finish
from armnn_py.compute.kernels.map import tail_cycles
from armnn_py.compute.kernels.product_rows import InPlaceRows, StagedRows
from armnn_py.compute.kernels.window import Window, tap_count
from armnn_py.compute.operand import Operand
from armnn_py.compute.result import Result
from armnn_py.compute.values import Index, Pointer, Position, Value, Variable

Sums = Sequence[Sequence[Variable]]
#: A row, the columns in each lane, and their sums.
Place = tuple[Position, Index, Value]


@dataclass(frozen=True)
class Tile:
    """The sums that stay in registers: ``rows`` by ``vectors`` of ``lanes``."""

    rows: int
    vectors: int
    lanes: int
    #: The steps along the depth in one turn of the innermost loop, at most.
    unroll: int = 1

    @property
    def width(self) -> int:
        """The columns."""
        return self.vectors * self.lanes

    def __str__(self) -> str:
        return f"{self.rows}x{self.width}"


@dataclass(frozen=True)
class Blocking:
    """What one work item takes, and how."""

    tiles: int = 1
    panels: int = 1
    #: Whether the item first copies its rows, converted and padded, into private memory.
    staged: bool = False
    #: Whether consecutive items share their panels rather than their rows.
    by_panel: bool = False
    #: Whether each panel is fetched while the one before it is in use.
    prefetch: bool = False
    #: Whether a tile's outputs are fetched before its sums are taken.
    prefetch_outputs: bool = False


@dataclass(frozen=True)
class Product(Kernel):
    """Multiply rows by packed weights, for each position of the leading batch axes."""

    #: ``[*batch, *rows, channels]``; the window slides along the last row axes.
    x: Operand
    #: ``[*batch, panels, depth / step, width * step]``.
    weights: Operand
    #: Each ``[*batch, columns]``, padded to whole panels.
    bias: Operand | None
    scales: Operand | None
    #: A row of real zeros, for the taps that lie in the padding when rows are read in place.
    zeros: Operand | None
    #: ``[*batch, *rows, columns]``.
    result: Result
    window: Window
    arithmetic: Arithmetic
    tile: Tile
    blocking: Blocking

    @property
    def _batch(self) -> tuple[int, ...]:
        return self.weights.shape[:-3]

    @property
    def _rows(self) -> int:
        return math.prod(self.result.shape[len(self._batch) : -1])

    @property
    def grid(self) -> tuple[int, ...]:
        row_blocks = blocks(self._rows, self.tile.rows * self.blocking.tiles)
        panel_blocks = blocks(self.weights.shape[-3], self.blocking.panels)
        return (
            *self._batch,
            *((panel_blocks, row_blocks) if self.blocking.by_panel else (row_blocks, panel_blocks)),
        )

    @property
    def cost(self) -> float:
        depth = tap_count(self.window) * self.x.shape[-1]
        per_output = depth / (2 * self.tile.lanes * self.arithmetic.step) + 0.5 + tail_cycles(self.result)
        return (
            self.result.size * per_output + self.weights.size * self.weights.element.data_type.itemsize / 16
        )

    @property
    def label(self) -> str:
        taps = "x".join(str(slide.size) for slide in self.window)
        name = f"convolution {taps}" if tap_count(self.window) > 1 else "matrix product"
        return f"{name}, {self.arithmetic.input}, tile {self.tile}"

    def emit(
        self,
        k: Builder,
        item: tuple[Any, ...],
        x: Array,
        weights: Array,
        bias: Array | None,
        scales: Array | None,
        zeros: Array | None,
        result: Output,
    ) -> None:
        tile, blocking = self.tile, self.blocking
        *batch, row_block, panel_block = item
        if blocking.by_panel:
            row_block, panel_block = panel_block, row_block
        tiles = k.span(row_block, blocking.tiles, blocks(self._rows, tile.rows))
        row_shape = self.result.shape[len(batch) : -1]
        source = InPlaceRows(x, zeros, batch, row_shape, self.window, self.arithmetic)
        rows = StagedRows(source, tiles, tile.rows, blocking.tiles) if blocking.staged else source
        result = result.merged(*[1] * len(batch), len(row_shape), 1)
        drain = self._from_registers if k.target.is_gpu else self._through_memory

        for panel in k.each_of(panel_block, blocking.panels, weights.shape[-3]):
            packed = weights.pointer + weights.offset((*batch, panel, 0, 0))
            columns = [
                k.index(panel * tile.width + v * tile.lanes).ramp(tile.lanes) for v in range(tile.vectors)
            ]
            for number in k.each_of(row_block, blocking.tiles, blocks(self._rows, tile.rows)):
                if blocking.prefetch_outputs:
                    self._prefetch_outputs(k, result, batch, number * tile.rows, panel * tile.width)
                zero = k.literal(0, self.arithmetic.sum, tile.lanes)
                initial = [bias[(*batch, column)] if bias else zero for column in columns]
                sums = [[k.variable(value) for value in initial] for _ in range(tile.rows)]
                for pointers, first_step, steps in rows.runs(number * tile.rows, tile.rows):
                    self._multiply(k, sums, rows, pointers, packed, first_step, steps, number - tiles[0])
                for row, column, total in drain(k, sums, number * tile.rows, panel):
                    scale = scales[(*batch, column)] if scales else None
                    result[(*batch, row, column)] = finish(total, scale, result.element)

    def _multiply(
        self,
        k: Builder,
        sums: Sums,
        rows: InPlaceRows | StagedRows,
        pointers: Sequence[Pointer],
        panel: Pointer,
        first_step: Position,
        steps: int,
        tile_number: Position,
    ) -> None:
        """Add one run of the depth to the sums."""
        lanes, pitch = self.tile.lanes * self.arithmetic.step, self.weights.strides[-2]
        unroll = max(n for n in range(1, self.tile.unroll + 1) if steps % n == 0)
        with k.loop(steps // unroll) as turn:
            if self.blocking.prefetch:  # each tile fetches its share of the next panel
                share = blocks(pitch, self.blocking.tiles)
                ahead = (tile_number * self.weights.shape[-2] + first_step + turn * unroll) * share
                for line in range(0, unroll * share, 64 // panel.type.itemsize):
                    k.prefetch(panel + (ahead + self.weights.strides[-3] + line))
            for part in range(unroll):
                step = (first_step + turn * unroll + part) * pitch
                vectors = [panel.vector(step + v * lanes, lanes) for v in range(self.tile.vectors)]
                for pointer, totals in zip(pointers, sums, strict=True):
                    value = rows.read(pointer, turn, unroll, part)
                    for total, weight in zip(totals, vectors, strict=True):
                        total.add_product(value, weight.to(self.arithmetic.weight))

    def _prefetch_outputs(
        self, k: Builder, result: Output, batch: Any, first_row: Position, column: Position
    ) -> None:
        """Fetch the lines that the tail will touch while the sums are taken; a tile's rows lie far apart."""
        for array in (result.destination, *result.sides):
            if array.operand.strides[-1] == 1 and any(array.operand.strides[:-1]):
                for row in range(self.tile.rows):
                    for start in range(0, self.tile.width, 64 // array.element.data_type.itemsize):
                        k.prefetch(array.pointer + array.offset((*batch, first_row + row, column + start)))

    def _widths(self, panel: Position) -> list[tuple[int, Value | bool]]:
        """Give each number of columns that a panel may hold, and the condition for it."""
        whole_panels, rest = divmod(self.result.shape[-1], self.tile.width)
        widths = [(self.tile.width, not rest or panel < whole_panels)] if whole_panels else []
        return widths + ([(rest, not whole_panels or panel == whole_panels)] if rest else [])

    def _from_registers(
        self, k: Builder, sums: Sums, first_row: Position, panel: Position
    ) -> Iterator[Place]:
        """Visit the sums that lie within the result, unrolled: a GPU keeps indexed arrays in slow memory."""
        tile = self.tile
        for (row, totals), (width, applies) in itertools.product(enumerate(sums), self._widths(panel)):
            exists = row < (self._rows % tile.rows or tile.rows) or first_row + row < self._rows
            with k.when(k.all_of([applies, exists])):
                for start, total in zip(range(0, width, tile.lanes), totals, strict=False):
                    column = k.index(panel * tile.width + start).ramp(min(tile.lanes, width - start))
                    yield first_row + row, column, total.value.part(0, column.lanes)

    def _through_memory(
        self, k: Builder, sums: Sums, first_row: Position, panel: Position
    ) -> Iterator[Place]:
        """Visit the sums that lie within the result in a loop, so that the tail is compiled only once."""
        tile = self.tile
        spilled = k.scratch(self.arithmetic.sum, tile.rows * tile.width)
        for number, total in enumerate(itertools.chain(*sums)):
            spilled[k.index(number * tile.lanes).ramp(tile.lanes)] = total.value
        count = k.at_most(k.index(self._rows - first_row), tile.rows) if self._rows % tile.rows else tile.rows
        for width, applies in self._widths(panel):
            with k.when(applies), k.loop(count, may_be_empty=False) as row:
                for column in k.vectors(width, k.target.vector_lanes):
                    yield first_row + row, column + panel * tile.width, spilled[row * tile.width + column]
