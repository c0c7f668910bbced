"""Layers whose result follows from shapes alone."""

from __future__ import annotations

import numpy as np

from armnn_py.backends.reference.workload import RefRealWorkload, RefWorkload
from armnn_py.layers import FillLayer, RankLayer, ShapeLayer


class RefShapeWorkload(RefWorkload[ShapeLayer]):
    """Give the input's sizes. This seldom runs, as the optimiser puts a constant in the layer's place.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2, 0, 3))
    >>> net.add_output("y", net.add_shape(x))
    >>> ann.Model(net, ["CpuRef"]).run(np.zeros((2, 0, 3), "f4"))[0].tolist()
    [2, 0, 3]
    """

    def compute(self, x: np.ndarray) -> np.ndarray:
        return np.array(x.shape)


class RefRankWorkload(RefWorkload[RankLayer]):
    """Count the input's axes. This seldom runs, as the optimiser puts a constant in the layer's place.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (1, 1, 1))
    >>> net.add_output("y", net.add_rank(x))
    >>> ann.Model(net, ["CpuRef"]).run(np.float32([[[7]]]))[0].tolist()
    3
    """

    def compute(self, x: np.ndarray) -> np.ndarray:
        return np.array(x.ndim)


class RefFillWorkload(RefRealWorkload[FillLayer]):
    """Broadcast one number to the output's shape, and store it as the output's elements.

    Examples
    --------
    >>> net = ann.Network()
    >>> y = net.add_fill(shape=(2,), value=3, dtype="uint8", quantization=ann.Quantization(0.5, 10))
    >>> net.add_output("y", y)
    >>> ann.Model(net, ["CpuRef"]).run()[0].tolist()
    [16, 16]
    """

    def compute(self) -> np.ndarray:
        value = np.asarray(self.layer.descriptor.value)
        return np.broadcast_to(value, self.layer.output.shape)
