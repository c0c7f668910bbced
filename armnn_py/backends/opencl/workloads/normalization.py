"""The normalisations."""

from __future__ import annotations

from armnn_py import layers
from armnn_py.backends.opencl.workload import ClWorkload


class ClBatchNormalizationFloatWorkload(ClWorkload[layers.BatchNormalizationLayer]):
    """Standardise each channel with known statistics.

    Runs :class:`~armnn_py.layers.BatchNormalizationLayer`. A small kernel works out each channel's factor, so
    that the pass over the tensor has no root or division. The optimiser folds most of these layers into a
    convolution or into plain arithmetic.

    Floats agree with CpuRef to float32's rounding, and quantised results within one step. It refuses only the
    sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (1, 2))
    >>> statistics = dict(mean=[1.0, 2.0], variance=[4.0, 16.0], beta=[0.0, 10.0], gamma=[1.0, 2.0])
    >>> net.add_output("y", net.add_batch_normalization(x, **statistics, eps=0))
    >>> ann.Model(net).run(np.float32([[5, 6]]))[0].astype(float).round(3).tolist()
    [[2.0, 12.0]]
    """


class ClInstanceNormalizationWorkload(ClWorkload[layers.InstanceNormalizationLayer]):
    """Standardise each channel of each image with its own statistics.

    Runs :class:`~armnn_py.layers.InstanceNormalizationLayer`. One kernel takes the mean, then the variance of
    the deviations, then stores; the mean of squares would cancel badly in float32.

    Floats agree with CpuRef to float32's rounding, and quantised results within one step. It refuses only the
    sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (1, 2, 2))
    >>> net.add_output("y", net.add_instance_normalization(x, gamma=2, beta=10))
    >>> ann.Model(net).run(np.float32([[[1, 50], [3, 10]]]))[0].astype(float).round(3).tolist()
    [[[8.0, 12.0], [12.0, 8.0]]]
    """


class ClLayerNormalizationWorkload(ClWorkload[layers.LayerNormalizationLayer]):
    """Standardise along any axes, then scale and shift.

    Runs :class:`~armnn_py.layers.LayerNormalizationLayer`. The mean, the variance and the store are three
    passes of one kernel over a row that stays in cache. On a GPU a work-group shares a long row and combines
    its parts in local memory; on a CPU one work item takes it in vectors.

    Floats agree with CpuRef to float32's rounding, and quantised results within one step. It refuses only the
    sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2, 2))
    >>> net.add_output("y", net.add_layer_normalization(x, gamma=[1.0, 2.0], beta=[0.0, 10.0]))
    >>> ann.Model(net).run(np.float32([[1, 3], [50, 10]]))[0].astype(float).round(3).tolist()
    [[-1.0, 12.0], [1.0, 8.0]]
    """


class ClL2NormalizationFloatWorkload(ClWorkload[layers.L2NormalizationLayer]):
    """Scale the channels of each pixel to length 1.

    Runs :class:`~armnn_py.layers.L2NormalizationLayer`. One kernel sums a pixel's squares and then scales it,
    so there is one root and one division for each pixel.

    Floats agree with CpuRef to float32's rounding, and quantised results within one step. It refuses only the
    sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2, 2))
    >>> net.add_output("y", net.add_l2_normalization(x))
    >>> ann.Model(net).run(np.float32([[3, 4], [0, 0]]))[0].astype(float).round(3).tolist()
    [[0.6, 0.8], [0.0, 0.0]]
    """


class ClNormalizationFloatWorkload(ClWorkload[layers.NormalizationLayer]):
    """Damp each element by the squares of its neighbours.

    Runs :class:`~armnn_py.layers.NormalizationLayer`. The input is first copied between zeros, so that each
    neighbour is a plain vector load with no test. The usual exponents, 0.5 and 0.75, use roots instead of
    ``pow``.

    Floats agree with CpuRef to float32's rounding, and quantised results within one step. It refuses only the
    sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (1, 4))
    >>> net.add_output("y", net.add_normalization(x, size=3, alpha=1, beta=0.5, k=0))
    >>> ann.Model(net).run(np.float32([[3, 4, 0, 7]]))[0].astype(float).round(3).tolist()
    [[0.6, 0.8, 0.0, 1.0]]
    """
