"""Reads FlatBuffers tables from untrusted bytes: every offset and length is checked before it is followed."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np

from armnn_py.errors import ParseError

#: The scalar types, by their codes in :mod:`struct`, which NumPy shares.
_SCALARS = {code: struct.Struct(f"<{code}") for code in "?bBhHiIqQfd"}

# Many offsets may lead to one long vector or string, so a small file could ask for endless work.
_READS_PER_BYTE = 16


class TableType:
    """A table's name in its schema, and its fields in order. A union is two: its type, then its value."""

    def __init__(self, name: str, fields: str) -> None:
        self.name = name
        self.slots = {field: slot for slot, field in enumerate(fields.split())}


class _Bytes:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._allowance = _READS_PER_BYTE * len(data)

    def require(self, start: int, size: int, what: str) -> None:
        if start < 0 or start + size > len(self.data):
            raise ParseError(
                f"it is truncated or corrupt: expected {what} at bytes {start:,} to {start + size:,}, "
                f"but there are {len(self.data):,} bytes"
            )

    def scalar(self, position: int, code: str, what: str) -> Any:
        layout = _SCALARS[code]
        self.require(position, layout.size, what)
        return layout.unpack_from(self.data, position)[0]

    def follow(self, position: int, what: str) -> int:
        return position + self.scalar(position, "I", what)

    def spend(self, count: int, what: str) -> None:
        self._allowance -= count
        if self._allowance < 0:
            raise ParseError(f"it is corrupt: {what} refers to the same bytes over and over")


def root_table(data: bytes, kind: TableType) -> Table:
    """Give the table that a buffer starts with."""
    source = _Bytes(data)
    return Table(source, source.follow(0, f"the offset of the {kind.name}"), kind)


class Table:
    """One table of a buffer. An absent field reads as its default, ``None`` or empty."""

    def __init__(self, source: _Bytes, position: int, kind: TableType) -> None:
        self._source, self._position, self._kind = source, position, kind
        what = f"a {kind.name} table"
        self._vtable = position - source.scalar(position, "i", what)
        self._vtable_size = source.scalar(self._vtable, "H", what)
        if self._vtable_size < 4 or self._vtable_size % 2:
            raise ParseError(f"it is corrupt: expected {what} at byte {position:,}, but it lists no fields")
        source.require(self._vtable, self._vtable_size, what)

    def _find(self, field: str) -> int | None:
        entry = 4 + 2 * self._kind.slots[field]
        if entry >= self._vtable_size:
            return None
        (offset,) = _SCALARS["H"].unpack_from(self._source.data, self._vtable + entry)
        return self._position + offset if offset else None

    def _describe(self, field: str) -> str:
        return f"{self._kind.name}.{field}"

    def _vector(self, field: str, itemsize: int) -> tuple[int, int]:
        """Give the position and the length of a vector's elements."""
        position, what = self._find(field), self._describe(field)
        if position is None:
            return 0, 0
        start = self._source.follow(position, what)
        count = self._source.scalar(start, "I", what)
        self._source.require(start + 4, count * itemsize, what)
        return start + 4, count

    def has(self, field: str) -> bool:
        """Tell whether a field is present."""
        return self._find(field) is not None

    def scalar(self, field: str, code: str, default: Any = 0) -> Any:
        """Read a number or a truth value, whose type is a :mod:`struct` code."""
        position = self._find(field)
        return default if position is None else self._source.scalar(position, code, self._describe(field))

    def array(self, field: str, code: str) -> np.ndarray:
        """Give a read-only view of a vector of numbers."""
        start, count = self._vector(field, _SCALARS[code].size)
        return np.frombuffer(self._source.data, f"<{code}", count, start)

    def numbers(self, field: str, code: str) -> tuple[Any, ...]:
        """Read a vector of numbers as Python's own."""
        start, count = self._vector(field, _SCALARS[code].size)
        self._source.spend(count, self._describe(field))
        return struct.unpack_from(f"<{count}{code}", self._source.data, start)

    def string(self, field: str) -> str:
        """Read text; bytes that are not UTF-8 become replacement characters."""
        start, count = self._vector(field, 1)
        self._source.spend(count, self._describe(field))
        return self._source.data[start : start + count].decode(errors="replace")

    def table(self, field: str, kind: TableType) -> Table | None:
        """Give a nested table, or the value of a union."""
        position = self._find(field)
        if position is None:
            return None
        return Table(self._source, self._source.follow(position, self._describe(field)), kind)

    def tables(self, field: str, kind: TableType) -> list[Table]:
        """Give a vector of tables."""
        start, _ = self._vector(field, 4)
        offsets = self.numbers(field, "I")
        return [Table(self._source, start + 4 * i + offset, kind) for i, offset in enumerate(offsets)]
