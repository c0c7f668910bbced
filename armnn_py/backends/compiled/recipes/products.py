"""Convolutions and matrix products."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from armnn_py import layers
from armnn_py.backends.compiled.cookbook import recipe
from armnn_py.backends.compiled.images import channels_last, sliding_window
from armnn_py.backends.compiled.plan import Plan
from armnn_py.backends.compiled.products import convolve_depthwise, multiply
from armnn_py.backends.compiled.weights import Weights
from armnn_py.backends.compiled.winograd import convolve_by_winograd
from armnn_py.compute.kernels.window import Slide, Window
from armnn_py.compute.operand import Operand
from armnn_py.compute.result import Result
from armnn_py.compute.selector import winograd_block
from armnn_py.limits import check


def _weights(
    layer: layers.ProductLayer[Any], matrix: Operand, bias: Operand | None, batch_rank: int = 0
) -> Weights:
    """Describe a layer's weights, given a view that has the output channels right after the batch."""
    if matrix.element.data_type.is_float:
        return Weights(matrix, bias, batch_rank)
    scales = layer.multipliers() if layer.output.info.is_real else None
    return Weights(matrix, bias, batch_rank, scales, layer.inputs[1].info.quantization_arrays()[1].ravel())


def _convolve(plan: Plan, x: Operand, weights: Weights, result: Result, window: Window, groups: int) -> None:
    """Convolve channels-last views. Groups become the batch of the product."""
    if groups == 1 and weights.is_constant and x.element.data_type.is_float:
        block = winograd_block(window, x.shape[0], x.shape[-1], result.shape[-1], plan.target)
        if block:
            return convolve_by_winograd(plan, x, weights, result, window, block)
    if groups > 1:

        def by_group(view: Any, axis: int) -> Any:
            return view.split(axis, (groups, view.shape[axis] // groups)).moved(axis - (axis < 0), 0)

        def table(values: Any) -> Any:
            return values if values is None or values.size == 1 else values.reshape(groups, -1)

        x, result = by_group(x, -1), by_group(result, -1)
        bias = weights.bias and by_group(weights.bias, 0)
        weights = Weights(
            by_group(weights.matrix, 0), bias, 1, table(weights.scales), table(weights.zero_points)
        )
    return multiply(plan, x, weights, result, window)


@recipe(layers.Convolution2dLayer, layers.Convolution3dLayer)
def convolution(plan: Plan, layer: layers.Convolution2dLayer) -> None:
    d = layer.descriptor
    x, matrix, result = (channels_last(view, d.layout) for view in (*plan.inputs[:2], plan.result))
    window = sliding_window(d, x, result, matrix.shape[1:-1])
    _convolve(plan, x, _weights(layer, matrix, plan.inputs[2]), result, window, d.groups)


@recipe(layers.DepthwiseConvolution2dLayer)
def depthwise_convolution(plan: Plan, layer: layers.DepthwiseConvolution2dLayer) -> None:
    d, (x, matrix, bias) = layer.descriptor, plan.inputs
    x, result = channels_last(x, d.layout), channels_last(plan.result, d.layout)
    weights = _weights(layer, matrix.transposed((3, 1, 2, 0)), bias)
    window = sliding_window(d, x, result, matrix.shape[1:3])
    if result.shape[-1] == x.shape[-1]:
        convolve_depthwise(plan, x, weights, result, window)
    else:
        _convolve(plan, x, weights, result, window, groups=x.shape[-1])


@recipe(layers.TransposeConvolution2dLayer)
def transpose_convolution(plan: Plan, layer: layers.TransposeConvolution2dLayer) -> None:
    """Outputs a stride apart use the same taps, so each such phase is an ordinary convolution."""
    d = layer.descriptor
    x, matrix, result = (channels_last(view, d.layout) for view in (*plan.inputs[:2], plan.result))
    weights = _weights(layer, matrix, plan.inputs[2])
    phases: Sequence[int] = [
        min(stride, size) for stride, size in zip(d.stride, result.shape[1:3], strict=True)
    ]
    check("unrolling", math.prod(phases), "the phases of its stride")
    check("table_entries", math.prod(phases) * sum(matrix.shape[1:3]), "the taps of its phases")
    for phase in np.ndindex(*phases):
        taps, outputs, window = matrix, result, []
        for axis, (first, stride, dilation, (crop, _)) in enumerate(
            zip(phase, d.stride, d.dilation, d.padding, strict=True), 1
        ):
            used = [tap for tap in range(matrix.shape[axis]) if (first + crop - tap * dilation) % stride == 0]
            last, common = max(used, default=0), math.gcd(stride, dilation)
            taps = taps.sliced(axis, last, len(used), -stride // common)
            outputs = outputs.sliced(axis, first, len(range(first, result.shape[axis], stride)), stride)
            before = (last * dilation - first - crop) // stride
            window.append(Slide(x.shape[axis], outputs.shape[axis], len(used), 1, dilation // common, before))
        _convolve(plan, x, replace(weights, matrix=taps), outputs, tuple(window), d.groups)


@recipe(layers.FullyConnectedLayer)
def fully_connected(plan: Plan, layer: layers.FullyConnectedLayer) -> None:
    x, matrix, bias = plan.inputs
    matrix = matrix if layer.descriptor.transpose_weights else matrix.transposed((1, 0))
    multiply(plan, x, _weights(layer, matrix, bias), plan.result)


@recipe(layers.BatchMatMulLayer)
def batch_mat_mul(plan: Plan, layer: layers.BatchMatMulLayer) -> None:
    (a, b), rank = plan.inputs, len(plan.result.shape)
    a = a.moved(-1, -2) if layer.descriptor.transpose_a else a
    b = b if layer.descriptor.transpose_b else b.moved(-1, -2)
    a, b = (view.broadcast((*[1] * (rank - len(view.shape)), *view.shape)) for view in (a, b))
    multiply(plan, a, _weights(layer, b, None, batch_rank=rank - 2), plan.result)
