"""Turns fields into JSON and back. What JSON lacks is an object whose one key names its kind."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from armnn_py.errors import ParseError, UnsupportedError
from armnn_py.formats.saved.container import ALIGNMENT, Blocks
from armnn_py.tensor import ConstTensor, DataType, Quantization, TensorInfo

T = TypeVar("T")


def typed(value: Any, kind: type[T]) -> T:
    """Give a value of the header that must be of one JSON type."""
    if type(value) is not kind:
        raise ParseError(f"expected {kind.__name__}, got {repr(value)[:60]}")
    return value


def entry(table: Sequence[T], index: Any, what: str) -> T:
    """Follow a reference to something that has been read already."""
    if not 0 <= typed(index, int) < len(table):
        raise ParseError(f"{what} {index} is used before it is defined")
    return table[index]


def record(value: Any, required: str, optional: str = "") -> dict[str, Any]:
    """Give an object that has these keys and no others: an unknown one could change the meaning."""
    if missing := set(required.split()) - typed(value, dict).keys():
        raise ParseError(f"expected the keys {', '.join(sorted(missing))}")
    if unknown := value.keys() - {*required.split(), *optional.split()}:
        raise UnsupportedError(f"unknown keys {sorted(unknown)}; a later release may have written them")
    return value


def names(values: Any) -> tuple[str, ...]:
    """Read a list of strings."""
    return tuple(typed(value, str) for value in typed(values, list))


def write_quantization(quantization: Quantization) -> dict[str, Any]:
    return {"scales": quantization.scales, "zero_points": quantization.zero_points, "axis": quantization.axis}


def read_quantization(value: Any) -> Quantization | None:
    if value is None:
        return None
    record(value, "scales zero_points axis")
    axis = None if value["axis"] is None else typed(value["axis"], int)
    return Quantization(value["scales"], value["zero_points"], axis)


def write_info(info: TensorInfo) -> dict[str, Any]:
    quantization = {"quantization": write_quantization(info.quantization)} if info.quantization else {}
    return {"shape": info.shape, "dtype": info.data_type.value, **quantization}


def read_info(value: Any) -> TensorInfo:
    record(value, "shape dtype", "quantization")
    quantization = read_quantization(value.get("quantization"))
    return TensorInfo(typed(value["shape"], list), DataType(value["dtype"]), quantization)


class ValueWriter:
    """Gathers the tensors that values refer to. Equal tensors are stored once."""

    def __init__(self) -> None:
        self.blocks = Blocks()
        self.tensors: list[dict[str, Any]] = []
        self._indices: dict[bytes, int] = {}

    def tensor(self, tensor: ConstTensor) -> int:
        if tensor.key not in self._indices:
            values = np.ascontiguousarray(tensor.array, tensor.info.dtype.newbyteorder("<"))
            offset = self.blocks.add(values.reshape(-1).view(np.uint8).data)
            self._indices[tensor.key] = len(self.tensors)
            self.tensors.append({"info": write_info(tensor.info), "offset": offset})
        return self._indices[tensor.key]

    def fields(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.value(value) for name, value in values.items()}

    def value(self, value: Any) -> Any:
        if isinstance(value, np.generic | np.ndarray) and not value.shape:
            value = value.item()
        match value:
            case float() if not math.isfinite(value):
                return {"float": str(value)}
            case None | int() | float() | str():
                return value
            case tuple() | list():
                return list(map(self.value, value))
            case ConstTensor():
                return {"tensor": self.tensor(value)}
        raise UnsupportedError(f"a value of type {type(value).__name__} cannot be saved")


class ValueReader:
    """Holds the file's tensors, which are views of its bytes."""

    def __init__(self, tensors: Any, blocks: memoryview) -> None:
        self._tensors = [_read_tensor(tensor, blocks) for tensor in typed(tensors, list)]

    def tensor(self, index: Any) -> ConstTensor:
        return entry(self._tensors, index, "tensor")

    def fields(self, values: Any) -> dict[str, Any]:
        return {name: self.value(value) for name, value in typed(values, dict).items()}

    def value(self, value: Any) -> Any:
        match value:
            case list():
                return tuple(map(self.value, value))
            case {"float": "nan" | "inf" | "-inf" as text} if len(value) == 1:
                return float(text)
            case {"tensor": index} if len(value) == 1:
                return self.tensor(index)
            case dict():
                raise ParseError(f"unknown kind of value {repr(value)[:60]}")
        return value


def _read_tensor(value: Any, blocks: memoryview) -> ConstTensor:
    info, offset = read_info(record(value, "info offset")["info"]), typed(value["offset"], int)
    if offset < 0 or offset % ALIGNMENT or offset + info.nbytes > len(blocks):
        raise ParseError(
            f"a tensor of {info} at offset {offset:,} does not fit {len(blocks):,} bytes of data"
        )
    values = np.frombuffer(blocks, info.dtype.newbyteorder("<"), info.size, offset)
    if info.data_type is DataType.BOOL and values.view(np.uint8).max(initial=0) > 1:
        raise ParseError(f"a tensor of {info} has values other than 0 and 1")
    return ConstTensor(values.reshape(info.shape), info.quantization)
