"""Layers that subtract a mean and divide by a standard deviation."""

from __future__ import annotations

import math

import numpy as np

from armnn_py.backends.reference.windows import channels_last, in_layout
from armnn_py.backends.reference.workload import RefRealWorkload
from armnn_py.layers import BatchNormalizationLayer, InstanceNormalizationLayer, LayerNormalizationLayer


def _mean(x: np.ndarray, axes: tuple[int, ...]) -> np.ndarray:
    # Unlike ndarray.mean, this does not warn of an empty tensor.
    return x.sum(axes, keepdims=True) / math.prod(x.shape[axis] for axis in axes)


def _standardized(x: np.ndarray, axes: tuple[int, ...], eps: float, centre: bool = True) -> np.ndarray:
    deviation = x - _mean(x, axes) if centre else x
    return deviation / np.sqrt(_mean(np.square(deviation), axes) + eps)


class RefBatchNormalizationWorkload(RefRealWorkload[BatchNormalizationLayer]):
    """Define the result of :class:`~armnn_py.layers.BatchNormalizationLayer`."""

    def compute(
        self, x: np.ndarray, mean: np.ndarray, variance: np.ndarray, beta: np.ndarray, gamma: np.ndarray
    ) -> np.ndarray:
        d = self.layer.descriptor
        return in_layout(
            gamma * (channels_last(x, d.layout) - mean) / np.sqrt(variance + d.eps) + beta, d.layout
        )


class RefInstanceNormalizationWorkload(RefRealWorkload[InstanceNormalizationLayer]):
    """Define the result of :class:`~armnn_py.layers.InstanceNormalizationLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        d = self.layer.descriptor
        return d.gamma * _standardized(x, self.layer.axes, d.eps) + d.beta


class RefLayerNormalizationWorkload(RefRealWorkload[LayerNormalizationLayer]):
    """Define the result of :class:`~armnn_py.layers.LayerNormalizationLayer`."""

    def compute(self, x: np.ndarray, gamma: np.ndarray | None, beta: np.ndarray | None) -> np.ndarray:
        d = self.layer.descriptor
        y = _standardized(x, self.layer.axes, d.eps, centre=not d.rms)
        return (1 if gamma is None else gamma) * y + (0 if beta is None else beta)
