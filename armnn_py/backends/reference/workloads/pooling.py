"""Pooling."""

from __future__ import annotations

import numpy as np

from armnn_py.backends.reference.windows import channels_last, clipped, in_layout
from armnn_py.backends.reference.workload import RefRealWorkload
from armnn_py.backends.workload import LayerT
from armnn_py.layers import PaddingMethod, Pooling2dLayer, Pooling3dLayer, PoolingAlgorithm


class RefPoolingWorkload(RefRealWorkload[LayerT]):
    """The base of pooling. A window is a box, so its maximum or mean is taken one axis after another.

    L2 pooling is the root of the mean of the squares. A window that holds only padding gives zero.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (1, 1, 1, 2))
    >>> net.add_output("y", net.add_pooling2d(x, algorithm="l2", window=(1, 2), layout="NCHW"))
    >>> ann.Model(net, ["CpuRef"]).run(np.float32([[[[1, -7]]]]))[0].ravel().tolist()
    [5.0]
    """

    def compute(self, x: np.ndarray) -> np.ndarray:
        d = self.layer.descriptor
        y = channels_last(np.square(x) if d.algorithm is PoolingAlgorithm.L2 else x, d.layout)
        for axis, count in enumerate(d.layout.parts(self.layer.output.shape)[1]):
            lines = np.moveaxis(y, 1 + axis, 0)
            y = np.stack([self._pool(lines, axis, position) for position in range(count)], 1 + axis)
        return in_layout(np.sqrt(y) if d.algorithm is PoolingAlgorithm.L2 else y, d.layout)

    def _pool(self, lines: np.ndarray, axis: int, position: int) -> np.ndarray:
        """Pool one window of spatial axis ``axis``, which is the first axis of ``lines``."""
        d = self.layer.descriptor
        (before, after), step = d.padding[axis], d.dilation[axis]
        start = position * d.stride[axis] - before
        window = range(start, start + d.window[axis] * step, step)
        inside = clipped(window, 0, len(lines))
        if not inside:
            return np.zeros(lines.shape[1:], lines.dtype)
        values = lines[inside.start : inside.stop : step]
        if d.algorithm is PoolingAlgorithm.MAX:
            return values.max(0)
        padded = clipped(window, -before, len(lines) + after)
        return values.sum(0) / len(inside if d.padding_method is PaddingMethod.EXCLUDE else padded)


class RefPooling2dWorkload(RefPoolingWorkload[Pooling2dLayer]):
    """Pool along the height and then along the width, as :class:`RefPoolingWorkload` describes.

    Examples
    --------
    The first window holds padding, which by default does not count.

    >>> net = ann.Network()
    >>> x = net.add_input("x", (1, 1, 3, 1))
    >>> y = net.add_pooling2d(x, algorithm="average", window=(1, 2), padding=((0, 0), (1, 0)))
    >>> net.add_output("y", y)
    >>> ann.Model(net, ["CpuRef"]).run(np.float32([[[[2], [4], [8]]]]))[0].ravel().tolist()
    [2.0, 6.0]
    """


class RefPooling3dWorkload(RefPoolingWorkload[Pooling3dLayer]):
    """Pool along the depth, the height and the width in turn, as :class:`RefPoolingWorkload` describes.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (1, 4, 1, 1, 1))
    >>> net.add_output("y", net.add_pooling3d(x, window=(2, 1, 1), stride=1))
    >>> ann.Model(net, ["CpuRef"]).run(np.float32([1, 5, 2, 0]).reshape(1, 4, 1, 1, 1))[0].ravel().tolist()
    [5.0, 5.0, 2.0]
    """
