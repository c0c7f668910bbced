"""Convolutions and matrix products."""

from __future__ import annotations

from armnn_py import layers
from armnn_py.backends.opencl.workload import ClWorkload


class ClConvolution2dWorkload(ClWorkload[layers.Convolution2dLayer]):
    """Convolve images, as a matrix product whose rows are read straight from the input.

    Runs :class:`~armnn_py.layers.Convolution2dLayer`. Each work item keeps a tile of pixels by output
    channels in registers, so that every weight it loads serves several pixels. Constant weights are packed at
    load, and groups are the product's batch. The tuner may overrule the tile.

    Floats differ from CpuRef's only by the order and rounding of float32 sums; integer sums are
    bit-identical. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (1, 1, 3, 1))
    >>> weights = np.float32([10, 1]).reshape(1, 1, 2, 1)
    >>> net.add_output("y", net.add_convolution2d(x, weights, np.float32([0.5])))
    >>> ann.Model(net).run(np.float32([1, 2, 3]).reshape(1, 1, 3, 1))[0].ravel().tolist()
    [12.5, 23.5]
    """


class ClConvolution3dWorkload(ClWorkload[layers.Convolution3dLayer]):
    """Convolve volumes.

    Runs :class:`~armnn_py.layers.Convolution3dLayer`. It is the kernel of :class:`ClConvolution2dWorkload`
    with one more axis in its window, so no copy of the patches is made on the device.

    Floats differ from CpuRef's only by the order and rounding of float32 sums; integer sums are
    bit-identical. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (1, 3, 1, 1, 1))
    >>> net.add_output("y", net.add_convolution3d(x, np.float32([10, 1]).reshape(1, 2, 1, 1, 1)))
    >>> ann.Model(net).run(np.float32([1, 2, 3]).reshape(1, 3, 1, 1, 1))[0].ravel().tolist()
    [12.0, 23.0]
    """


class ClDepthwiseConvolutionWorkload(ClWorkload[layers.DepthwiseConvolution2dLayer]):
    """Convolve each channel with a filter of its own.

    Runs :class:`~armnn_py.layers.DepthwiseConvolution2dLayer`. There is no sum over channels, so vectors run
    along them, and a work item takes a strip of neighbouring pixels that share their loads. With a depth
    multiplier it is a grouped convolution.

    Floats differ from CpuRef's only by the order and rounding of float32 sums; integer sums are
    bit-identical. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    The first channel's two pixels are added, and the second's subtracted.

    >>> net = ann.Network()
    >>> x = net.add_input("x", (1, 1, 2, 2))
    >>> net.add_output("y", net.add_depthwise_convolution2d(x, np.float32([[[[1, 1], [1, -1]]]])))
    >>> ann.Model(net).run(np.float32([[[[1, 10], [2, 30]]]]))[0].ravel().tolist()
    [3.0, -20.0]
    """


class ClTransposeConvolution2dWorkload(ClWorkload[layers.TransposeConvolution2dLayer]):
    """Spread each pixel over a window of a larger image.

    Runs :class:`~armnn_py.layers.TransposeConvolution2dLayer`. Outputs that are a stride apart use the same
    taps, so each such phase is launched as a small ordinary convolution. No zeros are multiplied, and no two
    work items add to one output.

    Floats differ from CpuRef's only by the order and rounding of float32 sums; integer sums are
    bit-identical. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (1, 1, 2, 1))
    >>> weights = np.float32([1, 10]).reshape(1, 1, 2, 1)
    >>> net.add_output("y", net.add_transpose_convolution2d(x, weights, stride=(1, 2)))
    >>> ann.Model(net).run(np.float32([[[[1], [2]]]]))[0].ravel().tolist()
    [1.0, 10.0, 2.0, 20.0]
    """


class ClFullyConnectedWorkload(ClWorkload[layers.FullyConnectedLayer]):
    """Multiply rows by a matrix of weights, and add a bias.

    Runs :class:`~armnn_py.layers.FullyConnectedLayer`. It is the register-tiled product, with constant
    weights packed at load in the order in which work items read them. Other weights are packed by a kernel on
    each run.

    Floats differ from CpuRef's only by the order and rounding of float32 sums; integer sums are
    bit-identical. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (1, 2))
    >>> net.add_output("y", net.add_fully_connected(x, np.float32([[1, 10], [2, 20]]), np.float32([0.5, 0])))
    >>> ann.Model(net).run(np.float32([[1, 2]]))[0].tolist()
    [[5.5, 50.0]]
    """


class ClBatchMatMulWorkload(ClWorkload[layers.BatchMatMulLayer]):
    """Multiply batches of matrices that broadcast.

    Runs :class:`~armnn_py.layers.BatchMatMulLayer`. The batch is part of the grid of one register-tiled
    product. Transposing and broadcasting only change strides.

    Floats differ from CpuRef's only by the order and rounding of float32 sums; integer sums are
    bit-identical. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> a = net.add_input("a", (2, 1, 2))
    >>> b = net.add_input("b", (2, 1))
    >>> net.add_output("y", net.add_batch_mat_mul(a, b))
    >>> ann.Model(net).run(np.float32([[[1, 2]], [[3, 4]]]), np.float32([[10], [1]]))[0].tolist()
    [[[12.0]], [[34.0]]]
    """
