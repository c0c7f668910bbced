"""Layers that pad, resize or rearrange images."""

from __future__ import annotations

from armnn_py import layers
from armnn_py.backends.opencl.workload import ClWorkload


class ClPadWorkload(ClWorkload[layers.PadLayer]):
    """Add elements round a tensor.

    Runs :class:`~armnn_py.layers.PadLayer`. With a constant, the borders are filled and the input is copied
    between them, so no element is tested. The other modes read through a table for each padded axis, made at
    load.

    Elements are copied exactly; converted ones are within one step of CpuRef's. It refuses only the sizes
    that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (3,), "int32")
    >>> net.add_output("y", net.add_pad(x, padding=[(2, 1)], mode="reflect"))
    >>> ann.Model(net).run(np.int32([1, 2, 3]))[0].tolist()
    [3, 2, 1, 2, 3, 2]
    """


class ClResizeWorkload(ClWorkload[layers.ResizeLayer]):
    """Give an image another height and width.

    Runs :class:`~armnn_py.layers.ResizeLayer`. Positions and weights come from small tables made at load, so
    every device picks the same pixels. Vectors run along the channels; on a CPU, an image with few channels
    is widened first and then grown in whole rows.

    Nearest neighbours are copied exactly. Interpolated floats agree with CpuRef to float32's rounding, and
    quantised results within one step. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (1, 1, 2, 1))
    >>> net.add_output("y", net.add_resize(x, size=(1, 4), half_pixel_centers=True))
    >>> ann.Model(net).run(np.float32([[[[0], [8]]]]))[0].ravel().tolist()
    [0.0, 2.0, 6.0, 8.0]
    """


class ClSpaceToDepthWorkload(ClWorkload[layers.SpaceToDepthLayer]):
    """Turn each block of pixels into one deeper pixel.

    Runs :class:`~armnn_py.layers.SpaceToDepthLayer`. Both tensors are seen with six axes, which makes it a
    single copy; in NHWC a block's row is consecutive in both.

    Elements are copied exactly; converted ones are within one step of CpuRef's. It refuses only the sizes
    that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (1, 2, 4, 1), "int32")
    >>> net.add_output("y", net.add_space_to_depth(x, block_size=2))
    >>> ann.Model(net).run(np.int32([[1, 2, 3, 4], [5, 6, 7, 8]]).reshape(1, 2, 4, 1))[0].tolist()
    [[[[1, 2, 5, 6], [3, 4, 7, 8]]]]
    """


class ClDepthToSpaceWorkload(ClWorkload[layers.DepthToSpaceLayer]):
    """Spread each pixel's channels over a block of pixels.

    Runs :class:`~armnn_py.layers.DepthToSpaceLayer`. It is the copy of :class:`ClSpaceToDepthWorkload` in the
    other direction.

    Elements are copied exactly; converted ones are within one step of CpuRef's. It refuses only the sizes
    that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (1, 1, 2, 4), "int32")
    >>> net.add_output("y", net.add_depth_to_space(x, block_size=2))
    >>> ann.Model(net).run(np.int32([[[[1, 2, 3, 4], [5, 6, 7, 8]]]]))[0][0, :, :, 0].tolist()
    [[1, 2, 5, 6], [3, 4, 7, 8]]
    """


class ClSpaceToBatchNdWorkload(ClWorkload[layers.SpaceToBatchNdLayer]):
    """Make an image of its own from each position in a block.

    Runs :class:`~armnn_py.layers.SpaceToBatchNdLayer`. One kernel serves all the positions, by a table for
    each spatial axis in which padding is an index out of range.

    Elements are copied exactly; converted ones are within one step of CpuRef's. It refuses only the sizes
    that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (1, 5, 1), "int32")
    >>> net.add_output("y", net.add_space_to_batch_nd(x, block_shape=[2], padding=[(0, 1)]))
    >>> ann.Model(net).run(np.int32([1, 2, 3, 4, 5]).reshape(1, 5, 1))[0][..., 0].tolist()
    [[1, 3, 5], [2, 4, 0]]
    """


class ClBatchToSpaceNdWorkload(ClWorkload[layers.BatchToSpaceNdLayer]):
    """Interleave the images of a batch, and crop.

    Runs :class:`~armnn_py.layers.BatchToSpaceNdLayer`. Tables made at load give each output pixel its image
    and its place there, so what is cropped is never touched.

    Elements are copied exactly; converted ones are within one step of CpuRef's. It refuses only the sizes
    that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2, 3, 1), "int32")
    >>> net.add_output("y", net.add_batch_to_space_nd(x, block_shape=[2], crops=[(0, 1)]))
    >>> ann.Model(net).run(np.int32([[1, 3, 5], [2, 4, 6]]).reshape(2, 3, 1))[0].ravel().tolist()
    [1, 2, 3, 4, 5]
    """
