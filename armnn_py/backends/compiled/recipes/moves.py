"""Layers that only move elements: each is a copy between strided views."""

from __future__ import annotations

from typing import Any

from armnn_py import layers
from armnn_py.backends.compiled.cookbook import recipe
from armnn_py.backends.compiled.plan import Plan
from armnn_py.compute.result import Result
from armnn_py.graph import ConstantLayer, Layer


@recipe(ConstantLayer, fuses=False)
def constant(plan: Plan, layer: ConstantLayer) -> None:
    plan.copy(plan.constant(layer.descriptor.tensor), plan.result)


@recipe(layers.ReshapeLayer, layers.ReinterpretLayer, fuses=False)
def view(plan: Plan, layer: Layer[Any]) -> None:
    """The runtime makes the output share the input's bytes where it can, which leaves nothing to do."""
    destination = plan.result.destination.plain()
    if destination.buffer.parent is None:
        plan.copy(plan.inputs[0].plain().reshaped(destination.shape), Result.into(destination))


@recipe(layers.TransposeLayer)
def transpose(plan: Plan, layer: layers.TransposeLayer) -> None:
    rank = len(plan.result.shape)
    plan.copy(plan.inputs[0].transposed([axis % rank for axis in layer.descriptor.axes]), plan.result)


@recipe(layers.ConcatLayer)
def concat(plan: Plan, layer: layers.ConcatLayer) -> None:
    axis, start = layer.descriptor.axis, 0
    for x in plan.inputs:
        plan.copy(x, plan.result.sliced(axis, start, x.shape[axis]))
        start += x.shape[axis]
