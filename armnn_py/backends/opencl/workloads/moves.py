"""Layers that reorder, cut, join and repeat tensors."""

from __future__ import annotations

from armnn_py import layers
from armnn_py.backends.opencl.workload import ClWorkload


class ClReshapeWorkload(ClWorkload[layers.ReshapeLayer]):
    """Give the same elements another shape.

    Runs :class:`~armnn_py.layers.ReshapeLayer`. The output shares the input's bytes on the device, so no
    kernel runs.

    The result is exactly CpuRef's. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2, 3), "int32")
    >>> net.add_output("y", net.add_reshape(x, shape=(3, 2)))
    >>> ann.Model(net).run(np.int32([[1, 2, 3], [4, 5, 6]]))[0].tolist()
    [[1, 2], [3, 4], [5, 6]]
    """


class ClTransposeWorkload(ClWorkload[layers.TransposeLayer]):
    """Reorder the axes, given where each comes from.

    Runs :class:`~armnn_py.layers.TransposeLayer`. It is a copy in the output's order, so that stores are
    consecutive. Axes that stay neighbours are merged.

    Elements are copied exactly; converted ones are within one step of CpuRef's. It refuses only the sizes
    that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2, 3), "int32")
    >>> net.add_output("y", net.add_transpose(x, axes=(1, 0)))
    >>> ann.Model(net).run(np.int32([[1, 2, 3], [4, 5, 6]]))[0].tolist()
    [[1, 4], [2, 5], [3, 6]]
    """


class ClPermuteWorkload(ClWorkload[layers.PermuteLayer]):
    """Reorder the axes, given where each goes.

    Runs :class:`~armnn_py.layers.PermuteLayer`. It is the copy of :class:`ClTransposeWorkload` with the
    inverse permutation, and the optimiser usually turns the layer into that one.

    Elements are copied exactly; converted ones are within one step of CpuRef's. It refuses only the sizes
    that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (1, 2, 3), "int32")
    >>> net.add_output("y", net.add_permute(x, mappings=(1, 2, 0)))
    >>> ann.Model(net).run(np.int32([[[1, 2, 3], [4, 5, 6]]]))[0].tolist()
    [[[1, 4]], [[2, 5]], [[3, 6]]]
    """


class ClReverseV2Workload(ClWorkload[layers.ReverseLayer]):
    """Reverse the order along some axes.

    Runs :class:`~armnn_py.layers.ReverseLayer`. It is a copy from a view that starts at the far end and has
    negative strides.

    Elements are copied exactly; converted ones are within one step of CpuRef's. It refuses only the sizes
    that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2, 3), "int32")
    >>> net.add_output("y", net.add_reverse(x, axes=-1))
    >>> ann.Model(net).run(np.int32([[1, 2, 3], [4, 5, 6]]))[0].tolist()
    [[3, 2, 1], [6, 5, 4]]
    """


class ClChannelShuffleWorkload(ClWorkload[layers.ChannelShuffleLayer]):
    """Interleave groups of channels.

    Runs :class:`~armnn_py.layers.ChannelShuffleLayer`. The axis is seen as groups by members and copied
    transposed, so no index is divided.

    Elements are copied exactly; converted ones are within one step of CpuRef's. It refuses only the sizes
    that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (6,), "int32")
    >>> net.add_output("y", net.add_channel_shuffle(x, groups=2))
    >>> ann.Model(net).run(np.int32([10, 11, 12, 20, 21, 22]))[0].tolist()
    [10, 20, 11, 21, 12, 22]
    """


class ClSliceWorkload(ClWorkload[layers.SliceLayer]):
    """Take a box out of a tensor.

    Runs :class:`~armnn_py.layers.SliceLayer`. It is a copy from a view with an offset; axes that are taken
    whole merge into long rows.

    Elements are copied exactly; converted ones are within one step of CpuRef's. It refuses only the sizes
    that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2, 3), "int32")
    >>> net.add_output("y", net.add_slice(x, begin=(0, 1), size=(2, 2)))
    >>> ann.Model(net).run(np.int32([[1, 2, 3], [4, 5, 6]]))[0].tolist()
    [[2, 3], [5, 6]]
    """


class ClStridedSliceWorkload(ClWorkload[layers.StridedSliceLayer]):
    """Index a tensor with Python's slices.

    Runs :class:`~armnn_py.layers.StridedSliceLayer`. The masks and negative positions are resolved at load,
    which leaves a copy from a strided view.

    Elements are copied exactly; converted ones are within one step of CpuRef's. It refuses only the sizes
    that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (6,), "int32")
    >>> net.add_output("y", net.add_strided_slice(x, begin=[-2], end=[None], stride=[-2]))
    >>> ann.Model(net).run(np.int32([0, 10, 20, 30, 40, 50]))[0].tolist()
    [40, 20, 0]
    """


class ClSplitterWorkload(ClWorkload[layers.SplitterLayer]):
    """Take several boxes out of a tensor.

    Runs :class:`~armnn_py.layers.SplitterLayer`. Each is one copy. Its origin is given at the launch, so
    boxes of one shape share a kernel.

    Elements are copied exactly; converted ones are within one step of CpuRef's. It refuses only the sizes
    that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (3,), "int32")
    >>> head, tail = net.add_splitter(x, origins=[[0], [1]], sizes=[[1], [2]])
    >>> net.add_output("head", head)
    >>> net.add_output("tail", tail)
    >>> [y.tolist() for y in ann.Model(net).run(np.int32([1, 2, 3]))]
    [[1], [2, 3]]
    """


class ClConcatWorkload(ClWorkload[layers.ConcatLayer]):
    """Join tensors along an axis that they have.

    Runs :class:`~armnn_py.layers.ConcatLayer`. Each input is copied into its part of the output, and is
    requantised on the way if it has to be.

    Elements are copied exactly; converted ones are within one step of CpuRef's. It refuses only the sizes
    that :class:`ClWorkload` does.

    Examples
    --------
    The second input's 6 half steps are 3 steps of the output.

    >>> net = ann.Network()
    >>> a = net.add_input("a", (2,), "uint8", ann.Quantization(1.0))
    >>> b = net.add_input("b", (1,), "uint8", ann.Quantization(0.5))
    >>> net.add_output("y", net.add_concat(a, b, axis=0))
    >>> ann.Model(net).run(np.uint8([1, 2]), np.uint8([6]))[0].tolist()
    [1, 2, 3]
    """


class ClStackWorkload(ClWorkload[layers.StackLayer]):
    """Join tensors of one shape along a new axis.

    Runs :class:`~armnn_py.layers.StackLayer`. Each input is one copy. Its place is given at the launch, so
    inputs of one type share a kernel however many there are.

    Elements are copied exactly; converted ones are within one step of CpuRef's. It refuses only the sizes
    that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> a = net.add_input("a", (2,), "int32")
    >>> b = net.add_input("b", (2,), "int32")
    >>> net.add_output("y", net.add_stack(a, b, axis=1))
    >>> ann.Model(net).run(np.int32([1, 2]), np.int32([10, 20]))[0].tolist()
    [[1, 10], [2, 20]]
    """


class ClTileWorkload(ClWorkload[layers.TileLayer]):
    """Lay copies of a tensor side by side.

    Runs :class:`~armnn_py.layers.TileLayer`. Each axis of the output is seen as copies by elements, and the
    input has a stride of 0 along the copies, so no remainder is taken.

    Elements are copied exactly; converted ones are within one step of CpuRef's. It refuses only the sizes
    that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2,), "int32")
    >>> net.add_output("y", net.add_tile(x, multiples=3))
    >>> ann.Model(net).run(np.int32([1, 2]))[0].tolist()
    [1, 2, 1, 2, 1, 2]
    """


class ClBroadcastToWorkload(ClWorkload[layers.BroadcastToLayer]):
    """Stretch a tensor to a larger shape.

    Runs :class:`~armnn_py.layers.BroadcastToLayer`. It is a copy from a view whose stretched axes have a
    stride of 0.

    Elements are copied exactly; converted ones are within one step of CpuRef's. It refuses only the sizes
    that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2, 1), "int32")
    >>> net.add_output("y", net.add_broadcast_to(x, shape=(2, 3)))
    >>> ann.Model(net).run(np.int32([[1], [2]]))[0].tolist()
    [[1, 1, 1], [2, 2, 2]]
    """
