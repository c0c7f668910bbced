"""Changes to a network's wiring, for the optimiser."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from armnn_py.graph.boundary import BindableLayer
from armnn_py.graph.layer import Layer
from armnn_py.graph.network import Network
from armnn_py.graph.slots import OutputSlot

_MOST_READERS = 16


@contextlib.contextmanager
def replacing(network: Network, layer: Layer[Any]) -> Iterator[list[Layer[Any]]]:
    """Name new layers after ``layer``. When the block ends, the list holds them in order."""
    added: list[Layer[Any]] = []
    before, outer_name = network._added, network._default_name
    network._default_name = layer.name
    try:
        yield added
    finally:
        network._default_name = outer_name
    added.extend(itertools.islice(reversed(network._layers), network._added - before))
    added.reverse()


def replace(network: Network, layer: Layer[Any], results: Sequence[OutputSlot]) -> None:
    """Make the readers of ``layer`` read ``results``, and drop whatever nothing reads any more."""
    for old, new in zip(layer.outputs, results, strict=True):
        assert old.info == new.info, f"a rewrite of {layer} turned {old.info!r} into {new.info!r}"
        if not new.connection_count and not isinstance(new.layer, BindableLayer):
            new.name = old.name
        for slot in old.connections:
            slot._connect(new)
    drop_unread(network, [layer])


def drop_unread(network: Network, candidates: Sequence[Layer[Any]] | None = None) -> None:
    """Remove the candidates (by default, all layers) that nothing reads, and then their producers."""
    pending = list(network._layers if candidates is None else candidates)
    while pending:
        layer = pending.pop()
        is_read = any(slot.connection_count for slot in layer.outputs)
        if layer in network and not is_read and not isinstance(layer, BindableLayer):
            del network._layers[layer]
            pending.extend(source.layer for source in layer.inputs)
            for slot in layer.input_slots:
                slot._connect(None)


def first_readers(slot: OutputSlot) -> list[Layer[Any]]:
    """Give a tensor's first readers. Looking at no more keeps a sweep linear however many there are."""
    return [connection.layer for connection in itertools.islice(slot._connections, _MOST_READERS)]
