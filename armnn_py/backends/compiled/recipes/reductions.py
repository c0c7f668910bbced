"""Reductions, softmax and pooling."""

from __future__ import annotations

import math
from typing import Any

from armnn_py import layers
from armnn_py.backends.compiled.cookbook import recipe
from armnn_py.backends.compiled.images import channels_last, sliding_window
from armnn_py.backends.compiled.plan import Plan
from armnn_py.compute.kernels import reductions
from armnn_py.compute.kernels.pooling import pool
from armnn_py.compute.result import Formula, Result


def _keeping_axes(result: Result, rank: int, axes: tuple[int, ...]) -> Result:
    """Give a reduction's result the axes that it dropped, with size 1."""
    for axis in axes if len(result.shape) < rank else ():
        result = result.inserted(axis)
    return result


@recipe(layers.MeanLayer, layers.ReduceLayer)
def reduction(plan: Plan, layer: layers.MeanLayer | layers.ReduceLayer) -> None:
    if isinstance(layer, layers.MeanLayer):
        formula = Formula(reductions.mean)
    else:
        formula = Formula(reductions.reduce, operation=layer.descriptor.operation.value)
    plan.sweep(
        formula, plan.inputs, _keeping_axes(plan.result, len(plan.inputs[0].shape), layer.axes), layer.axes
    )


@recipe(layers.ArgMinMaxLayer)
def arg_min_max(plan: Plan, layer: layers.ArgMinMaxLayer) -> None:
    d, x = layer.descriptor, plan.inputs[0].plain()  # scales are positive, so stored values keep the order
    axis = d.axis % len(x.shape)
    formula = Formula(reductions.arg_extreme, operation=d.function.value, last=d.last_index)
    plan.sweep(formula, [x], plan.result.inserted(axis), [axis], cycles=1)


@recipe(layers.SoftmaxLayer, layers.LogSoftmaxLayer)
def softmax(plan: Plan, layer: layers.SoftmaxLayer | layers.LogSoftmaxLayer) -> None:
    d = layer.descriptor
    formula = Formula(reductions.softmax, beta=d.beta, logarithm=isinstance(layer, layers.LogSoftmaxLayer))
    plan.sweep(formula, plan.inputs, plan.result, [d.axis % len(plan.result.shape)], cycles=2)


@recipe(layers.Pooling2dLayer, layers.Pooling3dLayer)
def pooling(plan: Plan, layer: Any) -> None:
    d = layer.descriptor
    x, result = channels_last(plan.inputs[0], d.layout), channels_last(plan.result, d.layout)
    counted = (
        d.padding if d.padding_method is layers.PaddingMethod.IGNORE_VALUE else ((0, 0),) * len(d.window)
    )
    formula = Formula(
        pool, window=sliding_window(d, x, result, d.window), algorithm=d.algorithm.value, counted=counted
    )
    plan.map(formula, [x], result, cycles=0.3 + 0.2 * math.prod(map(min, d.window, x.shape[1:-1])))
