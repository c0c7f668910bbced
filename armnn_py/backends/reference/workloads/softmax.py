"""Layers that turn scores into probabilities."""

from __future__ import annotations

import numpy as np

from armnn_py.backends.reference.workload import RefRealWorkload
from armnn_py.layers import LogSoftmaxLayer, SoftmaxLayer


def _below_maximum(x: np.ndarray, axis: int) -> np.ndarray:
    return x - x.max(axis, keepdims=True, initial=-np.inf)


class RefSoftmaxWorkload(RefRealWorkload[SoftmaxLayer]):
    """Define the result of :class:`~armnn_py.layers.SoftmaxLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        d = self.layer.descriptor
        powers = np.exp(_below_maximum(d.beta * x, d.axis))
        return powers / powers.sum(d.axis, keepdims=True)


class RefLogSoftmaxWorkload(RefRealWorkload[LogSoftmaxLayer]):
    """Define the result of :class:`~armnn_py.layers.LogSoftmaxLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        d = self.layer.descriptor
        scores = _below_maximum(d.beta * x, d.axis)
        return scores - np.log(np.exp(scores).sum(d.axis, keepdims=True))
