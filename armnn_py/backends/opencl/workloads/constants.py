"""Layers whose result is known at load."""

from __future__ import annotations

from armnn_py import layers
from armnn_py.backends.opencl.workload import ClWorkload
from armnn_py.graph import ConstantLayer


class ClConstantWorkload(ClWorkload[ConstantLayer]):
    """Copy a constant into a tensor of the network.

    Runs :class:`~armnn_py.graph.ConstantLayer`. Other workloads read constants where they lie on the device,
    so this runs only for one that is itself an output.

    The result is exactly CpuRef's. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> net.add_output("y", net.add_constant(np.int32([1, 2])))
    >>> ann.Model(net).run()[0].tolist()
    [1, 2]
    """


class ClFillWorkload(ClWorkload[layers.FillLayer]):
    """Give every element one value.

    Runs :class:`~armnn_py.layers.FillLayer`. The value is rounded at load and broadcast from a single
    element, so fills of one shape share a kernel.

    The result is exactly CpuRef's. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> halves = ann.Quantization(0.5)
    >>> net.add_output("y", net.add_fill(shape=(2,), value=3, dtype="uint8", quantization=halves))
    >>> ann.Model(net).run()[0].tolist()
    [6, 6]
    """


class ClShapeWorkload(ClWorkload[layers.ShapeLayer]):
    """Give the sizes of a tensor's dimensions.

    Runs :class:`~armnn_py.layers.ShapeLayer`. They are copied from a table made at load; the optimiser
    usually makes the layer a constant first.

    The result is exactly CpuRef's. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2, 3))
    >>> net.add_output("y", net.add_shape(x))
    >>> ann.Model(net).run(np.zeros((2, 3), "f4"))[0].tolist()
    [2, 3]
    """


class ClRankWorkload(ClWorkload[layers.RankLayer]):
    """Give the number of a tensor's dimensions.

    Runs :class:`~armnn_py.layers.RankLayer`. It is copied from a table made at load; the optimiser usually
    makes the layer a constant first.

    The result is exactly CpuRef's. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (4, 5, 6))
    >>> net.add_output("y", net.add_rank(x))
    >>> ann.Model(net).run(np.zeros((4, 5, 6), "f4"))[0].tolist()
    3
    """
