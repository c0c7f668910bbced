"""Batch, instance, layer, L2 and local response normalisation."""

from __future__ import annotations

import math

import numpy as np

from armnn_py import layers
from armnn_py.backends.compiled.cookbook import recipe
from armnn_py.backends.compiled.plan import Plan
from armnn_py.backends.compiled.views import indexable, map_merged, padded_copy
from armnn_py.compute.kernels import normalization
from armnn_py.compute.operand import Element
from armnn_py.compute.result import Formula, Result
from armnn_py.tensor import DataType


@recipe(layers.BatchNormalizationLayer)
def batch_normalization(plan: Plan, layer: layers.BatchNormalizationLayer) -> None:
    """The root and the division are done once for each channel, by a kernel of their own."""
    d, (x, mean, variance, beta, gamma) = layer.descriptor, plan.inputs
    factor = plan.scratch(gamma.shape)
    plan.map(Formula(normalization.channel_factor, eps=d.eps), [variance, gamma], Result.into(factor))
    channels = {d.layout.channel_axis(len(x.shape)): 0}
    vectors = [indexable(vector, x.shape, channels, []) for vector in (mean, factor, beta)]
    map_merged(plan, Formula(normalization.batch_normalized), [x, *vectors], plan.result, cycles=0.4)


@recipe(layers.InstanceNormalizationLayer)
def instance_normalization(plan: Plan, layer: layers.InstanceNormalizationLayer) -> None:
    d = layer.descriptor
    gamma = None if d.gamma == 1 else plan.constant(np.array(d.gamma, np.float32))
    beta = None if d.beta == 0 else plan.constant(np.array(d.beta, np.float32))
    formula = Formula(normalization.standardize, eps=d.eps, rms=False)
    plan.sweep(formula, [*plan.inputs, gamma, beta], plan.result, layer.axes, cycles=1)


@recipe(layers.LayerNormalizationLayer)
def layer_normalization(plan: Plan, layer: layers.LayerNormalizationLayer) -> None:
    formula = Formula(normalization.standardize, eps=layer.descriptor.eps, rms=layer.descriptor.rms)
    plan.sweep(formula, plan.inputs, plan.result, layer.axes, cycles=1)


@recipe(layers.L2NormalizationLayer)
def l2_normalization(plan: Plan, layer: layers.L2NormalizationLayer) -> None:
    formula = Formula(normalization.unit_length, eps=layer.descriptor.eps)
    plan.sweep(formula, plan.inputs, plan.result, [layer.axis], cycles=0.6)


@recipe(layers.NormalizationLayer)
def local_response_normalization(plan: Plan, layer: layers.NormalizationLayer) -> None:
    """The input is first copied between zeros, so that each neighbour is a plain vector load."""
    d, x = layer.descriptor, plan.inputs[0]
    padding = [
        (min((d.size - 1) // 2, size - 1), min(d.size // 2, size - 1)) if axis in layer.axes else (0, 0)
        for axis, size in enumerate(x.shape)
    ]
    padded = padded_copy(plan, x, padding, Element(DataType.FLOAT32))
    window = [sum(padding[axis]) + 1 for axis in layer.axes]
    moves = [{axis: 1} for axis in (*range(len(x.shape)), *layer.axes)]
    neighbours = padded.restrided([*x.shape, *window], moves, {})
    formula = Formula(normalization.local_response, alpha=d.alpha, beta=d.beta, offset=d.k)
    map_merged(plan, formula, [x, neighbours], plan.result, cycles=2 + 0.2 * math.prod(window))
