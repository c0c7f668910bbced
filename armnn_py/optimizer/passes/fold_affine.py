"""Scaling and shifting each channel by constants becomes part of the weights and bias before it."""

from __future__ import annotations

from typing import Any

import numpy as np

from armnn_py.graph import Layer, Network, OutputSlot
from armnn_py.layers import (
    BatchNormalizationLayer,
    Convolution2dLayer,
    Convolution3dLayer,
    DataLayout,
    DepthwiseConvolution2dLayer,
    ElementwiseBinaryLayer,
    FullyConnectedLayer,
    LayerNormalizationLayer,
    TransposeConvolution2dLayer,
)
from armnn_py.optimizer.folding import keyed_constant
from armnn_py.optimizer.passes.matching import is_float32, real_values, split_constant

# Beyond this, scaled weights might overflow where the scaled sum would not.
_LARGEST_FACTOR = 2.0**32


def batch_norm_as_affine(network: Network, layer: BatchNormalizationLayer) -> OutputSlot | None:
    """With constant statistics, batch normalisation is a multiplication and an addition."""
    x, *statistics = layer.inputs
    if not is_float32(layer) or any(source.constant is None for source in statistics):
        return None
    mean, variance, beta, gamma = (real_values(source).astype(np.float64) for source in statistics)
    with np.errstate(all="ignore"):
        scale = gamma / np.sqrt(variance + layer.descriptor.eps)
        factors = np.array([scale, beta - mean * scale]).astype(np.float32)
    if not np.isfinite(factors).all():
        return None
    trailing = x.info.rank - 1 - layer.descriptor.layout.channel_axis(x.info.rank)
    for operation, values in zip(("mul", "add"), factors, strict=True):
        constant = keyed_constant(values.reshape(values.shape + (1,) * trailing))
        x = network.add_elementwise_binary(x, constant, operation=operation)
    return x


def fold_affine(network: Network, layer: ElementwiseBinaryLayer) -> OutputSlot | None:
    """Fold a Mul, Div, Add or Sub by one constant, or by one for each channel, into the layer before."""
    operation: str = layer.descriptor.operation
    if operation not in ("add", "sub", "mul", "div") or not (operands := split_constant(layer)):
        return None
    y, constant = operands
    head, axis = y.layer, _weights_channel_axis(y.layer)
    if axis is None or y.connection_count != 1 or not (is_float32(layer) and is_float32(head)):
        return None
    is_by_channel = constant.info.size == 1 or constant.info.size == constant.shape[-1] == y.shape[-1]
    if not is_by_channel or not y.info.size or any(source.constant is None for source in head.inputs[1:]):
        return None
    if operation in ("sub", "div") and y is not layer.inputs[0]:
        return None
    x, weights, bias = head.sources
    values = np.broadcast_to(real_values(constant).ravel(), y.shape[-1:])
    if operation in ("add", "sub"):
        term = values if operation == "add" else -values
        return network.add_like(
            head, [x, weights, keyed_constant(real_values(bias) + term if bias else term)]
        ).output
    with np.errstate(all="ignore"):
        factors = values if operation == "mul" else 1 / values
        scaled_bias = bias and keyed_constant(real_values(bias) * factors)
    if not (np.abs(factors) <= _LARGEST_FACTOR).all():
        return None
    scaled: Any = keyed_constant(factors)
    if weights is not None:
        along_channels = keyed_constant(factors.reshape(-1, *[1] * (weights.info.rank - 1 - axis)))
        scaled = network.add_elementwise_binary(weights, along_channels, operation="mul")
    return network.add_like(head, [x, scaled, scaled_bias]).output


def _weights_channel_axis(layer: Layer[Any]) -> int | None:
    """For a layer with weights and a bias, give the weights' axis that makes the output's last axis."""
    if isinstance(layer, FullyConnectedLayer):
        return 0 if layer.descriptor.transpose_weights else 1
    if isinstance(layer, LayerNormalizationLayer):
        last = layer.output.info.rank - 1
        is_plain = all(source.shape == layer.output.shape[-1:] for source in layer.inputs[1:])
        return 0 if is_plain and layer.descriptor.axes in ((-1,), (last,)) else None
    if getattr(layer.descriptor, "layout", None) is not DataLayout.NHWC:
        return None
    if isinstance(layer, Convolution2dLayer | Convolution3dLayer | TransposeConvolution2dLayer):
        return 0
    return 3 if isinstance(layer, DepthwiseConvolution2dLayer) else None
