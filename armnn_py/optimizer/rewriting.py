"""Applies rewrite rules to a network."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from armnn_py.graph import Layer, Network, OutputSlot
from armnn_py.graph.editing import drop_unread, replace, replacing

#: Looks at a layer and its producers. It either adds layers and returns what replaces the layer's outputs,
#: or returns ``None``.
Rule = Callable[[Network, Any], OutputSlot | Sequence[OutputSlot] | None]


def rewrite(network: Network, rules: Sequence[tuple[type[Layer[Any]], Rule]]) -> None:
    """Offer each layer, producers first, to the rules for its class. Layers that a rule adds are offered too."""
    by_type: dict[type, list[Rule]] = {}
    pending = network.layers[::-1]
    while pending:
        layer = pending.pop()
        if type(layer) not in by_type:
            by_type[type(layer)] = [rule for kind, rule in rules if isinstance(layer, kind)]
        if not layer.inputs or not layer.outputs or layer not in network:
            continue
        for rule in by_type[type(layer)]:
            with replacing(network, layer) as added:
                results = rule(network, layer)
            if results is not None:
                replace(network, layer, [results] if isinstance(results, OutputSlot) else results)
            drop_unread(network, added)
            if results is not None:
                pending.extend(reversed(added))
                break
