"""Layers that walk along one axis in order. Each line along it belongs to one work item."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from armnn_py import layers
from armnn_py.backends.compiled.cookbook import recipe
from armnn_py.backends.compiled.plan import Plan
from armnn_py.compute.kernels import ordering
from armnn_py.compute.operand import Operand, mergeable_runs, merged
from armnn_py.compute.result import Formula, Result


def _in_lines(axis: int, x: Operand, results: Sequence[Result]) -> list[Any]:
    """View the input and the results with one axis first, and the others merged as far as they can be."""
    axis %= len(x.shape)
    operands = [x, *(operand for result in results for operand in result.operands)]
    runs = mergeable_runs(operands, [a for a in range(len(x.shape)) if a != axis])
    return [merged(view, [[axis], *runs]) for view in (x, *results)]


@recipe(layers.CumSumLayer)
def cum_sum(plan: Plan, layer: layers.CumSumLayer) -> None:
    d = layer.descriptor
    x, result = _in_lines(d.axis, plan.inputs[0], [plan.result])
    size = x.shape[0]
    if d.reverse:
        x, result = (view.sliced(0, size - 1, size, -1) for view in (x, result))
    formula, lanes = Formula(ordering.running_sum, exclusive=d.exclusive), None if x.strides[-1] == 1 else 1
    plan.routine(formula, x.shape[1:], [x], [result], cycles=size, lanes=lanes)


@recipe(layers.TopKLayer, fuses=False)
def top_k(plan: Plan, layer: layers.TopKLayer) -> None:
    d = layer.descriptor
    x, *results = _in_lines(d.axis, plan.inputs[0], plan.results)
    cycles = 3 * x.shape[0] + 30 * d.k * d.k.bit_length()
    plan.routine(Formula(ordering.top_k, largest=d.largest), x.shape[1:], [x], results, cycles, lanes=1)
