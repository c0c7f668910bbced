"""The operators of TFLite and ONNX that the importers take, and the layers that they become."""

from __future__ import annotations

import contextlib
import functools
import inspect
import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from onnx.backend.test.case.node import collect_testcases

import armnn_py as ann
from armnn_py.formats import onnx, tflite
from armnn_py.formats.tflite.converters.node import Node
from armnn_py.graph.layer import LAYER_TYPES
from armnn_py.optimizer.specialize import Specialization
from armnn_site import rst

#: The layer classes of each operator, by the operator's name.
Table = dict[str, set[type]]

METHODS = {
    "TFLite": "The layers are all that an operator's converter can add, leaving out fused activations.",
    "ONNX": "The layers are those seen in ONNX's own tests; a blank has no test or needs no layer.",
}


@functools.cache
def tables() -> dict[str, Table]:
    """Give each format's operators."""
    from_tflite = {name: _added_by(converter) for name, converter in tflite.CONVERTERS.items()}
    return {"TFLite": from_tflite, "ONNX": _from_onnx_tests()}


def that_become(layer_type: type) -> str:
    """Tabulate the operators that become a layer, alone or with others."""
    rows = []
    for name, table in tables().items():
        found = sorted(operator for operator, layers in table.items() if layer_type in layers)
        groups = [[f"``{o}``" for o in found if (len(table[o]) == 1) is alone] for alone in (True, False)]
        rows += [(name, *map(", ".join, groups))] if found else []
    return rst.table(["format", "become this layer", "may use it, among others"], rows) if rows else ""


def _from_onnx_tests() -> Table:
    table: Table = {name: set() for name in onnx.CONVERTERS}
    with warnings.catch_warnings(action="ignore"):
        cases = collect_testcases(None)
    for case in cases:
        first, *others = case.model.graph.node
        if others or first.op_type not in table:
            continue
        with contextlib.suppress(ann.ArmnnError):  # the tests cover types and options that are refused
            network = ann.read_network(case.model.SerializeToString())
            values = dict(
                zip([layer.name for layer in network.input_layers], case.data_sets[0][0], strict=True)
            )
            if all(hasattr(value, "shape") for value in values.values()):
                special = Specialization(network, {name: v.shape for name, v in values.items()}, values)
                table[first.op_type] |= {type(layer) for layer in special.network.layers}
    return {name: layers & set(LAYER_TYPES.values()) for name, layers in table.items()}


def _added_by(converter: Callable[..., Any]) -> set[type]:
    """Find the ``add_`` methods that a TFLite converter calls, itself or through its helpers."""
    source = "".join(_sources(converter, set()))
    names = set(re.findall(r"\.add_(\w+)\(", source))
    if "getattr(node.net" in source and isinstance(converter, functools.partial):  # it is told its layer
        names |= set(map(str, converter.args))
    found = {layer for name, layer in LAYER_TYPES.items() if name in names}
    # A converter that adds nothing itself leaves the work to the node's methods.
    methods = re.findall(r"node\.(reshape|clamp|real|stored)\(", source)
    return found or {layer for method in methods for layer in _added_by(vars(Node)[method])}


def _sources(function: Any, seen: set[Any]) -> Iterator[str]:
    if isinstance(function, functools.partial):
        for part in (function.func, *function.args):
            yield from _sources(part, seen)
    elif inspect.isfunction(function) and function not in seen and tflite.__name__ in function.__module__:
        seen.add(function)
        source = inspect.getsource(function)
        yield source
        for name in set(re.findall(r"(?<![.\w])\w+", source)):
            yield from _sources(function.__globals__.get(name), seen)
