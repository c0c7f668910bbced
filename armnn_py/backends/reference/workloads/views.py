"""Constants, and layers that keep their input's bytes."""

from __future__ import annotations

import numpy as np

from armnn_py.backends.reference.workload import RefWorkload
from armnn_py.graph import ConstantLayer
from armnn_py.layers import ReinterpretLayer, ReshapeLayer


class RefConstantWorkload(RefWorkload[ConstantLayer]):
    """Define the result of :class:`~armnn_py.graph.ConstantLayer`."""

    def compute(self) -> np.ndarray:
        return self.layer.descriptor.tensor.array


class RefReshapeWorkload(RefWorkload[ReshapeLayer]):
    """Define the result of :class:`~armnn_py.layers.ReshapeLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        return x.reshape(self.layer.output.shape)


class RefReinterpretWorkload(RefWorkload[ReinterpretLayer]):
    """Define the result of :class:`~armnn_py.layers.ReinterpretLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        return x
