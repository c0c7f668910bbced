"""Layers that divide each element by a measure of its neighbours' size."""

from __future__ import annotations

import numpy as np

from armnn_py.backends.reference.workload import RefRealWorkload
from armnn_py.layers import L2NormalizationLayer, NormalizationLayer


def _window_sums(x: np.ndarray, axis: int, size: int) -> np.ndarray:
    sums, lines = np.zeros_like(x), np.moveaxis(x, axis, 0)
    for i in range(len(lines)):
        np.moveaxis(sums, axis, 0)[i] = lines[max(i - (size - 1) // 2, 0) : i + size // 2 + 1].sum(0)
    return sums


class RefNormalizationWorkload(RefRealWorkload[NormalizationLayer]):
    """Define the result of :class:`~armnn_py.layers.NormalizationLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        d, sums = self.layer.descriptor, np.square(x)
        for axis in self.layer.axes:
            sums = _window_sums(sums, axis, d.size)
        return x * (d.k + d.alpha * sums) ** -d.beta


class RefL2NormalizationWorkload(RefRealWorkload[L2NormalizationLayer]):
    """Define the result of :class:`~armnn_py.layers.L2NormalizationLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        squares = np.square(x).sum(self.layer.axis, keepdims=True)
        return x / np.sqrt(np.maximum(squares, self.layer.descriptor.eps))
