"""Pooling, reductions, softmax, and the layers that walk along an axis in order."""

from __future__ import annotations

from armnn_py import layers
from armnn_py.backends.opencl.workload import ClWorkload


class ClPooling2dWorkload(ClWorkload[layers.Pooling2dLayer]):
    """Take the maximum, mean or root mean square of each window of an image.

    Runs :class:`~armnn_py.layers.Pooling2dLayer`. A work item takes a vector of channels, and loops only over
    the taps that lie in the image, so padding is never read. A quantised maximum compares stored values.

    Floats agree with CpuRef to float32's rounding, and quantised results within one step. It refuses only the
    sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (1, 2, 4, 1))
    >>> net.add_output("y", net.add_pooling2d(x, algorithm="max", window=2))
    >>> ann.Model(net).run(np.float32([[1, 2, 8, 4], [5, 6, 7, 3]]).reshape(1, 2, 4, 1))[0].ravel().tolist()
    [6.0, 8.0]
    """


class ClPooling3dWorkload(ClWorkload[layers.Pooling3dLayer]):
    """Pool each window of a volume.

    Runs :class:`~armnn_py.layers.Pooling3dLayer`. It is the kernel of :class:`ClPooling2dWorkload` with one
    more loop.

    Floats agree with CpuRef to float32's rounding, and quantised results within one step. It refuses only the
    sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (1, 4, 1, 1, 1))
    >>> net.add_output("y", net.add_pooling3d(x, algorithm="average", window=(2, 1, 1)))
    >>> (y,) = ann.Model(net).run(np.float32([1, 3, 10, 20]).reshape(1, 4, 1, 1, 1))
    >>> y.ravel().astype(float).round(3).tolist()
    [2.0, 15.0]
    """


class ClMeanWorkload(ClWorkload[layers.MeanLayer]):
    """Average along any axes, in one kernel.

    Runs :class:`~armnn_py.layers.MeanLayer`. On a GPU a work-group shares a long row and combines its parts
    in local memory; on a CPU one work item takes it in vectors. Bytes are summed exactly and scaled once.

    Floats agree with CpuRef to float32's rounding, plain integers exactly, and quantised results within one
    step. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2, 2))
    >>> net.add_output("y", net.add_mean(x, axes=-1))
    >>> ann.Model(net).run(np.float32([[1, 2], [3, 5]]))[0].astype(float).round(3).tolist()
    [1.5, 4.0]
    """


class ClReduceWorkload(ClWorkload[layers.ReduceLayer]):
    """Take the sum, product, maximum or minimum along any axes, in one kernel.

    Runs :class:`~armnn_py.layers.ReduceLayer`. On a GPU a work-group shares a long row and combines its parts
    in local memory; on a CPU one work item takes it in vectors. Long sums are taken in blocks, which keeps
    their error small.

    Floats agree with CpuRef to float32's rounding, plain integers exactly, and quantised results within one
    step. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2, 2), "int32")
    >>> net.add_output("y", net.add_reduce(x, operation="prod", axes=0))
    >>> ann.Model(net).run(np.int32([[1, 2], [3, 5]]))[0].tolist()
    [3, 10]
    """


class ClArgMinMaxWorkload(ClWorkload[layers.ArgMinMaxLayer]):
    """Find where the smallest or largest element along an axis is.

    Runs :class:`~armnn_py.layers.ArgMinMaxLayer`. One reduction finds the extreme and a second its first or
    last position, so ties come out the same however a row is shared among work items.

    The result is exactly CpuRef's. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2, 3))
    >>> net.add_output("y", net.add_arg_min_max(x, function="max"))
    >>> ann.Model(net).run(np.float32([[1, 9, 9], [7, 2, 3]]))[0].tolist()
    [1, 0]
    """


class ClSoftmaxWorkload(ClWorkload[layers.SoftmaxLayer]):
    """Turn scores into probabilities along any axis.

    Runs :class:`~armnn_py.layers.SoftmaxLayer`. One kernel finds a row's maximum, sums the exponentials less
    that maximum so that none overflows, and scales. On a GPU a work-group shares a long row and combines its
    parts in local memory; on a CPU one work item takes it in vectors.

    Floats agree with CpuRef to float32's rounding, and quantised results within one step. It refuses only the
    sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2, 2))
    >>> net.add_output("y", net.add_softmax(x))
    >>> ann.Model(net).run(np.float32([[1000, 1000], [0, np.log(3)]]))[0].astype(float).round(3).tolist()
    [[0.5, 0.5], [0.25, 0.75]]
    """


class ClLogSoftmaxWorkload(ClWorkload[layers.LogSoftmaxLayer]):
    """Turn scores into the logarithms of probabilities along any axis.

    Runs :class:`~armnn_py.layers.LogSoftmaxLayer`. It subtracts the logarithm of the row's total from each
    score, so a probability too small for float32 still has its logarithm.

    Floats agree with CpuRef to float32's rounding, and quantised results within one step. It refuses only the
    sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2,))
    >>> net.add_output("y", net.add_log_softmax(x))
    >>> ann.Model(net).run(np.float32([0, -200]))[0].astype(float).round(3).tolist()
    [0.0, -200.0]
    """


class ClCumSumWorkload(ClWorkload[layers.CumSumLayer]):
    """Take running sums along an axis.

    Runs :class:`~armnn_py.layers.CumSumLayer`. One work item walks each line, or a vector of neighbouring
    lines, so the order of the additions is fixed. A single long line therefore uses one work item only.

    Floats agree with CpuRef to float32's rounding, plain integers exactly, and quantised results within one
    step. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (4,), "int32")
    >>> net.add_output("y", net.add_cum_sum(x, axis=0, reverse=True))
    >>> ann.Model(net).run(np.int32([1, 2, 3, 4]))[0].tolist()
    [10, 9, 7, 4]
    """


class ClTopKWorkload(ClWorkload[layers.TopKLayer]):
    """Find the most extreme elements along an axis, in order.

    Runs :class:`~armnn_py.layers.TopKLayer`. One work item takes each line and keeps the best so far in a
    heap, so the time is O(n log k) and most elements cost one comparison. The heap lives in the output of
    positions.

    The result is exactly CpuRef's. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (5,))
    >>> net.add_output("y", net.add_top_k(x, k=3)[1])
    >>> ann.Model(net).run(np.float32([5, 2, 9, 5, 1]))[0].tolist()
    [2, 0, 3]
    """
