"""Quantisation with a scale that is chosen at run time."""

from __future__ import annotations

import numpy as np

from armnn_py import layers
from armnn_py.backends.compiled.cookbook import recipe
from armnn_py.backends.compiled.plan import Plan
from armnn_py.compute.kernels import dynamic_quantization as formulas
from armnn_py.compute.result import Formula, Result, Stage
from armnn_py.tensor import ConstTensor

_DOWN_AND_UP = ConstTensor(np.array([[-1], [1]], np.float32))


@recipe(layers.DynamicQuantizeLayer, fuses=False)
def dynamic_quantize(plan: Plan, layer: layers.DynamicQuantizeLayer) -> None:
    """The input is swept as two rows, so that one kernel finds both ends of its range, side by side."""
    x, (y, scale, zero_point) = plan.inputs[0], plan.results
    reaches, twice = plan.scratch((2,)), x.reshaped((x.size,)).inserted(0, 2)
    signs = plan.constant(_DOWN_AND_UP)
    plan.sweep(Formula(formulas.reach), [twice, signs], Result.into(reaches.inserted(1)), [1])
    plan.routine(Formula(formulas.choose_steps), (), [reaches], [scale, zero_point])
    stage = Stage(Formula(formulas.stored), (0, -1, -2), y.element)
    sides = (scale.destination.broadcast(x.shape), zero_point.destination.broadcast(x.shape))
    plan.copy(x, Result(x.element, y.destination, (stage,), sides))
