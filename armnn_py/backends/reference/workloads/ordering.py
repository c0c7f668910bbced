"""Layers for which the order of the elements along an axis matters."""

from __future__ import annotations

import numpy as np

from armnn_py.backends.reference.workload import RefRealWorkload, RefWorkload
from armnn_py.layers import CumSumLayer, TopKLayer


class RefCumSumWorkload(RefRealWorkload[CumSumLayer]):
    """Define the result of :class:`~armnn_py.layers.CumSumLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        d, forwards = self.layer.descriptor, slice(None, None, -1 if self.layer.descriptor.reverse else 1)
        sums = np.moveaxis(x, d.axis, 0)[forwards].cumsum(0, x.dtype)
        if d.exclusive:
            sums = np.concatenate([np.zeros_like(sums[:1]), sums[:-1]])
        return np.moveaxis(sums[forwards], 0, d.axis)


class RefTopKWorkload(RefWorkload[TopKLayer]):
    """Define the result of :class:`~armnn_py.layers.TopKLayer`."""

    def compute(self, x: np.ndarray) -> list[np.ndarray]:
        d = self.layer.descriptor
        if d.largest:  # reversing before and after a rising sort keeps equal elements in their order
            order = (
                x.shape[d.axis] - 1 - np.flip(np.argsort(np.flip(x, d.axis), d.axis, kind="stable"), d.axis)
            )
        else:
            order = np.argsort(x, d.axis, kind="stable")
        indices = order.take(np.arange(d.k), d.axis)
        return [np.take_along_axis(x, indices, d.axis), indices]
