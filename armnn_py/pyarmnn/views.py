"""The descriptors with methods in place of fields: permutations, and the views of Concat and Splitter."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from armnn_py.pyarmnn.errors import error, expect
from armnn_py.pyarmnn.tensors import TensorShape
from armnn_py.pyarmnn.values import entries, pick, unsigned


class PermutationVector:
    """For each dimension of the source, the dimension that it goes to."""

    def __init__(self, dimMappings: Iterable[int]) -> None:
        self._mappings = tuple(map(unsigned, entries(dimMappings)))
        if sorted(self._mappings) != list(range(len(self._mappings))):
            raise error(f"Invalid dimension mappings: {self._mappings} is no permutation")

    def GetSize(self) -> int:
        return len(self._mappings)

    def IsInverse(self, other: PermutationVector) -> bool:
        expect(other, PermutationVector, "other")
        return self.GetSize() == other.GetSize() and all(other[to] == i for i, to in enumerate(self))

    def __getitem__(self, i: int) -> int:
        return pick(self._mappings, i, "dimensions")

    def __iter__(self) -> Iterator[int]:
        return iter(self._mappings)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PermutationVector) and self._mappings == other._mappings


class _Views:
    def __init__(self, numViews: int = 0, numDimensions: int = 4) -> None:
        self._rank = unsigned(numDimensions) if numViews else 0
        self._origins = [[0] * self._rank for _ in range(unsigned(numViews))]

    def GetNumViews(self) -> int:
        return len(self._origins)

    def GetNumDimensions(self) -> int:
        return self._rank

    def GetViewOrigin(self, idx: int) -> list[int]:
        return list(pick(self._origins, idx, "views"))

    def SetViewOriginCoord(self, view: int, coord: int, value: int) -> None:
        _set(self._origins, view, coord, value)

    def __eq__(self, rhs: object) -> bool:
        return type(rhs) is type(self) and vars(self) == vars(rhs)

    def _plain(self) -> dict[str, Any]:
        return {"Origins": copy.deepcopy(self._origins)}


def _set(rows: list[list[int]], view: int, coord: int, value: int) -> None:
    row = pick(rows, view, "views", RuntimeError)
    pick(row, coord, "dimensions", RuntimeError)
    row[coord] = unsigned(value)


class ConcatDescriptor(_Views):
    """Where each input starts in the output."""

    def __init__(self, numViews: int = 0, numDimensions: int = 4) -> None:
        super().__init__(numViews, numDimensions)
        self._axis = 1

    def GetConcatAxis(self) -> int:
        return self._axis

    def SetConcatAxis(self, concatAxis: int) -> None:
        self._axis = unsigned(concatAxis)


class SplitterDescriptor(_Views):
    """Where each output starts in the input, and its size."""

    def __init__(self, numViews: int = 0, numDimensions: int = 4) -> None:
        super().__init__(numViews, numDimensions)
        self._sizes = copy.deepcopy(self._origins)

    def GetViewSizes(self, idx: int) -> list[int]:
        return list(pick(self._sizes, idx, "views"))

    def SetViewSize(self, view: int, coord: int, value: int) -> None:
        _set(self._sizes, view, coord, value)

    def GetOrigins(self) -> ConcatDescriptor:
        origins = ConcatDescriptor(self.GetNumViews(), self._rank)
        origins._origins = copy.deepcopy(self._origins)
        return origins

    def _plain(self) -> dict[str, Any]:
        return super()._plain() | {"Sizes": copy.deepcopy(self._sizes)}


def CreateDescriptorForConcatenation(
    shapes: Sequence[TensorShape], concatenationDimension: int
) -> ConcatDescriptor:
    """Place tensors of these shapes one after another along a dimension."""
    sizes, axis = [entries(shape) for shape in entries(shapes)], unsigned(concatenationDimension)
    if len(sizes) < 2:
        raise error("Concatenation requires at least 2 inputs")
    pick(sizes[0], axis, "dimensions", RuntimeError)
    if len({(len(size), *size[:axis], *size[axis + 1 :]) for size in sizes}) > 1:
        raise error(f"the shapes {sizes} differ in other dimensions than {axis}")
    descriptor = ConcatDescriptor(len(sizes), len(sizes[0]))
    descriptor.SetConcatAxis(axis)
    start = 0
    for view, size in enumerate(sizes):
        descriptor.SetViewOriginCoord(view, axis, start)
        start += size[axis]
    return descriptor
