"""Tensors of types that the runtime lacks, such as double, where another type can stand in for them.

That is so when nothing but a conversion reads the tensor: no arithmetic then happens in the wrong type.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from armnn_py.formats.onnx.element_types import DOUBLE, FLOAT, code_of, is_supported, type_name
from armnn_py.formats.onnx.nodes import Graph, Node
from armnn_py.tensor import DataType

_STAND_INS = {"float64": np.float32, "uint16": np.int32, "uint32": np.int64, "uint64": np.int64}
_FLOATS = (FLOAT, code_of(DataType.FLOAT16))
#: The inputs at which an operator only converts a tensor.
_CONVERTING_INPUTS = {"Cast": (0,), "CastLike": (0,), "DequantizeLinear": (0, 2)}


def stand_in(values: np.ndarray) -> np.ndarray:
    """Give the values in the nearest type that tensors can have."""
    with np.errstate(over="ignore"):
        return values.astype(_STAND_INS.get(values.dtype.name, values.dtype), copy=False)


def misuses(graph: Graph, constants: Mapping[str, tuple[int, np.ndarray]]) -> Iterator[str]:
    """Name each tensor of a foreign type that is more than converted.

    ``constants`` has the type and the true values of the graph's foreign constants.
    """
    codes = {name: code for name, (code, _) in constants.items()}
    for node in graph.nodes:
        target = node.attributes.get("to") if node.kind == "Cast" else None
        if target == DOUBLE:
            codes.update(dict.fromkeys(filter(None, node.outputs), DOUBLE))
        elif isinstance(target, int) and not is_supported(target):
            yield f"Cast to {type_name(target)}"
    readers: dict[str, list[tuple[Node, int]]] = {name: [] for name in codes}
    for node in graph.nodes if codes else ():
        for index, name in enumerate(node.reads):
            if name in readers:
                readers[name].append((node, index))
    for name, code in codes.items():
        converted = all(index in _CONVERTING_INPUTS.get(node.kind, ()) for node, index in readers[name])
        exact = name not in constants or _converts_alike(constants[name][1], readers[name])
        if name in graph.outputs or not converted or not exact:
            yield f"type {type_name(code)} (tensor {name!r})"


def _converts_alike(values: np.ndarray, readers: Sequence[tuple[Node, int]]) -> bool:
    if values.dtype.kind != "f":
        return bool((stand_in(values) >= 0).all()) or values.dtype.kind == "i"
    if all(node.attributes.get("to") in _FLOATS for node, _ in readers):
        return True
    narrow = stand_in(values)
    same_integers = np.array_equal(np.trunc(narrow), np.trunc(values), equal_nan=True)
    return same_integers and np.array_equal(narrow == 0, values == 0)
