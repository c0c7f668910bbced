"""Element-wise layers broadcast for themselves, so a BroadcastTo before one comes after it, or goes."""

from __future__ import annotations

from typing import Any

from armnn_py.graph import Layer, Network, OutputSlot
from armnn_py.layers import BroadcastToLayer
from armnn_py.optimizer.passes.matching import has_per_axis_scales, in_slots_of


def sink_broadcast(network: Network, layer: Layer[Any]) -> OutputSlot | None:
    """Compute on the operands as they were before broadcasting, and broadcast the result if it is smaller."""
    if not layer.is_elementwise:
        return None
    sources = [_before_broadcast(x) for x in layer.inputs]
    if sources == layer.inputs or has_per_axis_scales(layer):
        return None
    smaller = network.add_like(layer, in_slots_of(layer, sources)).output
    return network.add_broadcast_to(smaller, shape=layer.output.shape)


def _before_broadcast(x: OutputSlot) -> OutputSlot:
    if isinstance(x.layer, BroadcastToLayer) and x.layer.inputs[0].info.same_elements(x.info):
        return x.layer.inputs[0]
    return x
