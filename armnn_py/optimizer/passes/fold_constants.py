"""A layer that reads only constants becomes a constant."""

from __future__ import annotations

from typing import Any

from armnn_py.graph import Layer, Network, OutputSlot
from armnn_py.optimizer.folding import fold


def fold_constants(network: Network, layer: Layer[Any]) -> list[OutputSlot] | None:
    if any(source.constant is None for source in layer.inputs):
        return None
    return [
        network.add_constant(tensor)
        for tensor in fold(layer, [s.constant if s else None for s in layer.sources])
    ]
