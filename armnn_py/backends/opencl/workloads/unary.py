"""Element-wise layers of one tensor. The workload for any operation comes last, so that the others win."""

from __future__ import annotations

from armnn_py import layers
from armnn_py.backends.opencl.workload import ClWorkload
from armnn_py.backends.opencl.workloads.operation import ClOperationWorkload


class ClActivationWorkload(ClWorkload[layers.ActivationLayer]):
    """Apply an activation function.

    Runs :class:`~armnn_py.layers.ActivationLayer`. One pass over the tensor, in vectors. Most activations
    never get here: they join the kernel before them, where a clamp of quantised values only narrows the
    bounds of the store.

    Floats are within the few units in the last place that OpenCL allows, and quantised results within one
    step of CpuRef's. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (3,))
    >>> net.add_output("y", net.add_activation(x, function="bounded_relu"))
    >>> ann.Model(net).run(np.float32([-1, 3, 9]))[0].tolist()
    [0.0, 3.0, 6.0]
    """


class ClAbsWorkload(ClOperationWorkload[layers.ElementwiseUnaryLayer]):
    """Take the magnitude of each element.

    Runs :class:`~armnn_py.layers.ElementwiseUnaryLayer` with the operation ``abs``. Floats lose their sign
    bit; integers are negated where negative, so the lowest one wraps to itself.

    Floats agree with CpuRef to float32's rounding, plain integers exactly, and quantised results within one
    step. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (3,))
    >>> net.add_output("y", net.add_elementwise_unary(x, operation="abs"))
    >>> ann.Model(net).run(np.float32([-2, 0, 3]))[0].tolist()
    [2.0, 0.0, 3.0]
    """

    operation = "abs"


class ClNegWorkload(ClOperationWorkload[layers.ElementwiseUnaryLayer]):
    """Change the sign of each element.

    Runs :class:`~armnn_py.layers.ElementwiseUnaryLayer` with the operation ``neg``. Integers are subtracted
    from 0 and wrap; the tensor is walked as one long row, whatever its shape.

    Floats agree with CpuRef to float32's rounding, plain integers exactly, and quantised results within one
    step. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (3,), "int32")
    >>> net.add_output("y", net.add_elementwise_unary(x, operation="neg"))
    >>> ann.Model(net).run(np.int32([-2, 0, 3]))[0].tolist()
    [2, 0, -3]
    """

    operation = "neg"


class ClExpWorkload(ClOperationWorkload[layers.ElementwiseUnaryLayer]):
    """Raise e to each element.

    Runs :class:`~armnn_py.layers.ElementwiseUnaryLayer` with the operation ``exp``. It calls the precise
    ``exp`` and not ``native_exp``, whose error no device has to bound.

    Floats are within the few units in the last place that OpenCL allows, and quantised results within one
    step of CpuRef's. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2,))
    >>> net.add_output("y", net.add_elementwise_unary(x, operation="exp"))
    >>> ann.Model(net).run(np.float32([0, 1]))[0].astype(float).round(3).tolist()
    [1.0, 2.718]
    """

    operation = "exp"


class ClLogWorkload(ClOperationWorkload[layers.ElementwiseUnaryLayer]):
    """Take the natural logarithm of each element.

    Runs :class:`~armnn_py.layers.ElementwiseUnaryLayer` with the operation ``log``. It calls the precise
    ``log``, in float32 whatever the stored type.

    Floats are within the few units in the last place that OpenCL allows, and quantised results within one
    step of CpuRef's. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (3,))
    >>> net.add_output("y", net.add_elementwise_unary(x, operation="log"))
    >>> ann.Model(net).run(np.float32([1, 10, 0]))[0].astype(float).round(3).tolist()
    [0.0, 2.303, -inf]
    """

    operation = "log"


class ClSinWorkload(ClOperationWorkload[layers.ElementwiseUnaryLayer]):
    """Take the sine of each element, in radians.

    Runs :class:`~armnn_py.layers.ElementwiseUnaryLayer` with the operation ``sin``. It calls the precise
    ``sin``, which stays right for the large arguments of position encodings.

    Floats are within the few units in the last place that OpenCL allows, and quantised results within one
    step of CpuRef's. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2,))
    >>> net.add_output("y", net.add_elementwise_unary(x, operation="sin"))
    >>> ann.Model(net).run(np.float32([0, np.pi / 6]))[0].astype(float).round(3).tolist()
    [0.0, 0.5]
    """

    operation = "sin"


class ClSqrtWorkload(ClOperationWorkload[layers.ElementwiseUnaryLayer]):
    """Take the square root of each element.

    Runs :class:`~armnn_py.layers.ElementwiseUnaryLayer` with the operation ``sqrt``. One pass in float32
    vectors; a negative element gives NaN.

    Floats are within the few units in the last place that OpenCL allows, and quantised results within one
    step of CpuRef's. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (3,))
    >>> net.add_output("y", net.add_elementwise_unary(x, operation="sqrt"))
    >>> ann.Model(net).run(np.float32([4, 9, -1]))[0].astype(float).round(3).tolist()
    [2.0, 3.0, nan]
    """

    operation = "sqrt"


class ClRsqrtWorkload(ClOperationWorkload[layers.ElementwiseUnaryLayer]):
    """Take the reciprocal of each element's square root.

    Runs :class:`~armnn_py.layers.ElementwiseUnaryLayer` with the operation ``rsqrt``. It divides 1 by the
    root rather than use a device's estimate.

    Floats are within the few units in the last place that OpenCL allows, and quantised results within one
    step of CpuRef's. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (3,))
    >>> net.add_output("y", net.add_elementwise_unary(x, operation="rsqrt"))
    >>> ann.Model(net).run(np.float32([4, 0.25, 0]))[0].astype(float).round(3).tolist()
    [0.5, 2.0, inf]
    """

    operation = "rsqrt"


class ClFloorFloatWorkload(ClOperationWorkload[layers.ElementwiseUnaryLayer]):
    """Round each element down to a whole number.

    Runs :class:`~armnn_py.layers.ElementwiseUnaryLayer` with the operation ``floor``. The value stays a float
    throughout, so it may be beyond any integer type.

    Floats agree with CpuRef to float32's rounding, plain integers exactly, and quantised results within one
    step. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2,))
    >>> net.add_output("y", net.add_elementwise_unary(x, operation="floor"))
    >>> ann.Model(net).run(np.float32([1.5, -1.5]))[0].tolist()
    [1.0, -2.0]
    """

    operation = "floor"


class ClLogicalNotWorkload(ClOperationWorkload[layers.ElementwiseUnaryLayer]):
    """Invert a bool tensor.

    Runs :class:`~armnn_py.layers.ElementwiseUnaryLayer` with the operation ``logical_not``. Bytes are tested
    against 0 as they are loaded, and stored as 0 or 1.

    The result is exactly CpuRef's. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2,), "bool")
    >>> net.add_output("y", net.add_elementwise_unary(x, operation="logical_not"))
    >>> ann.Model(net).run(np.bool_([1, 0]))[0].tolist()
    [False, True]
    """

    operation = "logical_not"


class ClElementwiseUnaryWorkload(ClWorkload[layers.ElementwiseUnaryLayer]):
    """Apply any function without parameters that has no workload of its own.

    Runs :class:`~armnn_py.layers.ElementwiseUnaryLayer`. These are the other roundings and trigonometric
    functions, the sign, the reciprocal, ``erf``, the inversion of bits, and the tests for NaN and infinity.
    Each is one pass in vectors.

    Floats are within the few units in the last place that OpenCL allows, and quantised results within one
    step of CpuRef's. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (3,))
    >>> net.add_output("y", net.add_elementwise_unary(x, operation="round"))
    >>> ann.Model(net).run(np.float32([0.5, 1.5, 2.5]))[0].tolist()
    [0.0, 2.0, 2.0]
    """
