"""Fuses activations, residual additions and other element-wise layers into the layer before them.

The network stays as it is; only steps are merged. So each fused layer keeps its own rounding, and a
backend that fuses nothing needs to know nothing about it.
"""

from __future__ import annotations

import dataclasses
from typing import Any

from armnn_py.backends import get_backend
from armnn_py.graph import Layer
from armnn_py.optimizer.assignment import Step

_LONGEST_TAIL = 12


def fuse(steps: list[Step]) -> list[Step]:
    """Merge steps. A merged step stands where its last layer stood, when all its inputs are ready."""
    position = {step.layers[0]: index for index, step in enumerate(steps)}
    merged: dict[int, Step] = {}
    taken: set[Layer[Any]] = set()
    for step in steps:
        if step.layers[0] not in taken:
            layers = _grow(step, steps, position, taken)
            taken.update(layers)
            merged[position[layers[-1]]] = dataclasses.replace(step, layers=layers)
    return [merged[index] for index in sorted(merged)]


def _grow(
    step: Step, steps: list[Step], position: dict[Layer[Any], int], taken: set[Layer[Any]]
) -> tuple[Layer[Any], ...]:
    """Follow the readers of a layer in order, and keep the longest run that leaves only one tensor behind."""
    head = step.layers[0]
    support = get_backend(step.backend).layer_support
    group, best = [head], step.layers
    readers = set(head.output.consumers) if len(head.outputs) == 1 else set()
    while readers and len(group) <= _LONGEST_TAIL:
        follower = min(readers, key=lambda layer: position.get(layer, len(steps)))
        if not (
            follower.is_elementwise
            and follower not in taken
            and steps[position[follower]].backend == step.backend
            and follower.output.shape == head.output.shape
            and support.can_fuse(head, follower)
        ):
            break
        group.append(follower)
        readers.remove(follower)
        if not readers:
            best = tuple(group)
        readers.update(follower.output.consumers)
    return best
