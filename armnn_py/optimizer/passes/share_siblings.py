"""Equal layers on equal inputs are computed once."""

from __future__ import annotations

from typing import Any

from armnn_py.graph import Layer, Network, OutputSlot
from armnn_py.graph.editing import first_readers

_FEW_READERS = 16


def share_siblings(network: Network, layer: Layer[Any]) -> list[OutputSlot] | None:
    """Replace a layer with another reader of its input that computes the same."""
    x = next((source for source in layer.inputs if source.constant is None), None)
    if x is None or x.connection_count == 1:
        return None
    twin = next((other for other in first_readers(x) if _are_twins(layer, other)), None)
    # Handing ever more readers on from twin to twin would take quadratic time; the twin comes here instead.
    if twin is None or _reader_count(layer) > max(_FEW_READERS, _reader_count(twin)):
        return None
    return twin.outputs


def _reader_count(layer: Layer[Any]) -> int:
    return sum(slot.connection_count for slot in layer.outputs)


def _are_twins(layer: Layer[Any], other: Layer[Any]) -> bool:
    return (
        other is not layer
        and type(other) is type(layer)
        and list(map(_identity, other.sources)) == list(map(_identity, layer.sources))
        and other.descriptor == layer.descriptor
        and repr(other.descriptor) == repr(layer.descriptor)  # 0.0 equals -0.0
        and [slot.info for slot in other.outputs] == [slot.info for slot in layer.outputs]
    )


def _identity(source: OutputSlot | None) -> object:
    return source if source is None or source.constant is None else source.constant.key
