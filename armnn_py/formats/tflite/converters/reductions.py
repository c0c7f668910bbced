"""Operators that combine the elements along an axis."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from armnn_py.formats.tflite.converters.node import Converter, Node, positive_axis
from armnn_py.graph import OutputSlot
from armnn_py.tensor import DataType

_LEAST_NORM = 1e-6


def _reduce(operation: str, node: Node, x: OutputSlot, axes: OutputSlot) -> OutputSlot:
    # An axis may be named twice, and a scalar has nothing to reduce whatever is named.
    named = sorted({positive_axis(axis, x.info.rank) for axis in node.ints(axes)}) if x.info.rank else []
    fields = {"axes": named, "keep_dims": node.options["keep_dims"], **node.elements}
    if operation == "mean":
        return node.net.add_mean(x, **fields)
    return node.net.add_reduce(x, operation=operation, **fields)


def _arg(function: str, node: Node, x: OutputSlot, axis: OutputSlot) -> OutputSlot:
    return node.net.add_arg_min_max(
        x, function=function, axis=node.integer(axis), dtype=node.output.data_type
    )


def _softmax(node: Node, x: OutputSlot) -> OutputSlot:
    return node.net.add_softmax(x, beta=node.options["beta"], **node.elements)


def _log_softmax(node: Node, x: OutputSlot) -> OutputSlot:
    return node.net.add_log_softmax(x, **node.elements)


def _l2_normalization(node: Node, x: OutputSlot) -> OutputSlot:
    return node.activate(node.net.add_l2_normalization(x, eps=_LEAST_NORM**2, **node.elements))


def _cumsum(node: Node, x: OutputSlot, axis: OutputSlot) -> OutputSlot:
    return node.net.add_cum_sum(x, axis=node.integer(axis), **node.options, **node.elements)


def _top_k(node: Node, x: OutputSlot, k: OutputSlot) -> Sequence[OutputSlot]:
    values, indices = node.net.add_top_k(x, k=node.integer(k), index_type=DataType.INT32)
    index_type = node.outputs[-1].data_type
    return values, indices if index_type is DataType.INT32 else node.net.add_cast(indices, dtype=index_type)


CONVERTERS: dict[str, Converter] = {
    "ARG_MAX": partial(_arg, "max"),
    "ARG_MIN": partial(_arg, "min"),
    "CUMSUM": _cumsum,
    "L2_NORMALIZATION": _l2_normalization,
    "LOG_SOFTMAX": _log_softmax,
    "MEAN": partial(_reduce, "mean"),
    "REDUCE_ALL": partial(_reduce, "min"),
    "REDUCE_ANY": partial(_reduce, "max"),
    "REDUCE_MAX": partial(_reduce, "max"),
    "REDUCE_MIN": partial(_reduce, "min"),
    "REDUCE_PROD": partial(_reduce, "prod"),
    "SOFTMAX": _softmax,
    "SUM": partial(_reduce, "sum"),
    "TOPK_V2": _top_k,
}
