"""Checks how a graph's nodes are connected, and puts them in order."""

from __future__ import annotations

import graphlib
from collections.abc import Iterable, Sequence

from armnn_py.errors import ParseError
from armnn_py.formats.onnx.nodes import Node


def sort_nodes(nodes: Sequence[Node], given: Iterable[str]) -> tuple[Node, ...]:
    """Put each node after those that it reads. ``given`` names the graph's inputs and constants."""
    writers: dict[str, int] = {}
    written = [(name, -1) for name in given]
    written += [(name, index) for index, node in enumerate(nodes) for name in node.outputs if name]
    for name, index in written:
        if name in writers:
            raise ParseError(f"tensor {name!r} is written twice")
        writers[name] = index
    if all(writers.get(name, -1) < index for index, node in enumerate(nodes) for name in node.reads):
        return tuple(nodes)
    # The standard asks for sorted nodes, but tools that edit graphs often append theirs.
    needs = {index: [writers.get(name, -1) for name in node.reads] for index, node in enumerate(nodes)}
    try:
        return tuple(nodes[index] for index in graphlib.TopologicalSorter(needs).static_order() if index >= 0)
    except graphlib.CycleError as error:
        raise ParseError(f"the graph has a cycle through {nodes[error.args[1][0]]}") from None


def free_names(nodes: Sequence[Node], given: Iterable[str], outputs: Sequence[str]) -> tuple[str, ...]:
    """List the tensors that a graph reads but does not define."""
    defined = {*given, *(name for node in nodes for name in node.outputs if name)}
    read = [name for node in nodes for name in node.reads if name]
    return tuple(name for name in dict.fromkeys([*read, *outputs]) if name not in defined)
