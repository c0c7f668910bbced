"""Layers that change the type of elements."""

from __future__ import annotations

from armnn_py import layers
from armnn_py.backends.opencl.workload import ClWorkload


class ClCastWorkload(ClWorkload[layers.CastLayer]):
    """Convert plain values to another type.

    Runs :class:`~armnn_py.layers.CastLayer`. A float is checked against the integer's range before it is
    converted, since C leaves that case undefined.

    The result is exactly CpuRef's. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (3,))
    >>> net.add_output("y", net.add_cast(x, dtype="int8"))
    >>> ann.Model(net).run(np.float32([-1.9, 300, np.nan]))[0].tolist()
    [-1, 127, 0]
    """


class ClConvertFp16ToFp32Workload(ClWorkload[layers.ConvertFp16ToFp32Layer]):
    """Widen float16 to float32.

    Runs :class:`~armnn_py.layers.ConvertFp16ToFp32Layer`. It loads with ``vload_half``, which every device
    has, with or without float16 arithmetic.

    The result is exactly CpuRef's. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2,), "float16")
    >>> net.add_output("y", net.add_convert_fp16_to_fp32(x))
    >>> ann.Model(net).run(np.float16([0.5, 65504]))[0].tolist()
    [0.5, 65504.0]
    """


class ClConvertFp32ToFp16Workload(ClWorkload[layers.ConvertFp32ToFp16Layer]):
    """Narrow float32 to float16, rounding halves to even.

    Runs :class:`~armnn_py.layers.ConvertFp32ToFp16Layer`. It stores with ``vstore_half``, which every device
    has, with or without float16 arithmetic.

    The result is exactly CpuRef's. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (3,))
    >>> net.add_output("y", net.add_convert_fp32_to_fp16(x))
    >>> ann.Model(net).run(np.float32([2049, 2051, 1e5]))[0].tolist()
    [2048.0, 2052.0, inf]
    """


class ClQuantizeWorkload(ClWorkload[layers.QuantizeLayer]):
    """Quantise floats, or requantise integers.

    Runs :class:`~armnn_py.layers.QuantizeLayer`. It divides by the scale, as multiplying by a reciprocal
    would move ties. Scales along an axis are a table that broadcasts.

    The result is within one step of CpuRef's. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (3,))
    >>> net.add_output("y", net.add_quantize(x, dtype="uint8", quantization=ann.Quantization(0.5, 10)))
    >>> ann.Model(net).run(np.float32([-9, 1, 500]))[0].tolist()
    [0, 12, 255]
    """


class ClDequantizeWorkload(ClWorkload[layers.DequantizeLayer]):
    """Give the real numbers that quantised integers stand for.

    Runs :class:`~armnn_py.layers.DequantizeLayer`. The zero point is subtracted in integers, so only the
    product with the scale rounds. Scales along an axis are a table that broadcasts.

    The result agrees with CpuRef to the rounding of its type. It refuses only the sizes that
    :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (3,), "uint8", ann.Quantization(0.5, 10))
    >>> net.add_output("y", net.add_dequantize(x))
    >>> ann.Model(net).run(np.uint8([0, 10, 13]))[0].tolist()
    [-5.0, 0.0, 1.5]
    """


class ClReinterpretWorkload(ClWorkload[layers.ReinterpretLayer]):
    """See the same stored values with another quantisation.

    Runs :class:`~armnn_py.layers.ReinterpretLayer`. The output shares the input's bytes on the device, so no
    kernel runs.

    The result is exactly CpuRef's. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2,), "int8", ann.Quantization(0.5))
    >>> net.add_output("y", net.add_dequantize(net.add_reinterpret(x, quantization=ann.Quantization(2.0))))
    >>> ann.Model(net).run(np.int8([1, 3]))[0].tolist()
    [2.0, 6.0]
    """


class ClDynamicQuantizeWorkload(ClWorkload[layers.DynamicQuantizeLayer]):
    """Quantise floats to the range that they have in this run.

    Runs :class:`~armnn_py.layers.DynamicQuantizeLayer`. One work-group finds the lowest element while another
    finds the highest. The scale and the zero point stay on the device for the kernel that stores the bytes.

    The results are exactly CpuRef's where the device rounds a division correctly, and otherwise within one
    step. It refuses only the sizes that :class:`ClWorkload` does.

    Examples
    --------
    >>> net = ann.Network()
    >>> y, scale, zero_point = net.add_dynamic_quantize(net.add_input("x", (3,)))
    >>> net.add_output("y", y)
    >>> ann.Model(net).run(np.float32([0, 10, 510]))[0].tolist()
    [0, 5, 255]
    """
