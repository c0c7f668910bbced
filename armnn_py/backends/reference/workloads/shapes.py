"""Layers whose result follows from shapes alone."""

from __future__ import annotations

import numpy as np

from armnn_py.backends.reference.workload import RefRealWorkload, RefWorkload
from armnn_py.layers import FillLayer, RankLayer, ShapeLayer


class RefShapeWorkload(RefWorkload[ShapeLayer]):
    """Define the result of :class:`~armnn_py.layers.ShapeLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        return np.array(x.shape)


class RefRankWorkload(RefWorkload[RankLayer]):
    """Define the result of :class:`~armnn_py.layers.RankLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        return np.array(x.ndim)


class RefFillWorkload(RefRealWorkload[FillLayer]):
    """Define the result of :class:`~armnn_py.layers.FillLayer`."""

    def compute(self) -> np.ndarray:
        value = np.asarray(self.layer.descriptor.value)
        return np.broadcast_to(value, self.layer.output.shape)
