"""The operators that ONNX Runtime's quantiser writes for layers other than products."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from armnn_py.errors import ParseError
from armnn_py.formats.onnx.converters.pooling import pool
from armnn_py.formats.onnx.converters.quantization import Scaling
from armnn_py.formats.onnx.converters.windows import Window
from armnn_py.formats.onnx.nodes import Call
from armnn_py.formats.onnx.table import Ints, converts
from armnn_py.formats.onnx.values import Tensor, require


def _scaling(scale: Tensor | None, zero_point: Tensor | None = None) -> Scaling:
    if scale is None or scale.size != 1:
        raise ParseError("expected one scale for each tensor")
    return Scaling(scale, zero_point)


def _unpacked(operands: Sequence[Any]) -> tuple[Sequence[Tensor], list[Scaling]]:
    """Take apart inputs that come in threes: tensor, scale, zero point."""
    require(operands and len(operands) % 3 == 0, "expected a scale and a zero point for each tensor")
    require(None not in operands[::3], "an input is absent")
    return operands[::3], list(map(_scaling, operands[1::3], operands[2::3]))


def _on_integers(operands: Sequence[Any], y: Scaling, apply: Callable[..., Tensor]) -> Tensor:
    """Give ``apply(*tensors, **output)``, for ``operands`` in threes: tensor, scale, zero point.

    It runs on the integers if layers can carry all the scales, and otherwise on floats.
    """
    tensors, scalings = _unpacked(operands)
    fixed, output = [scaling.fixed(0) for scaling in scalings], y.fixed(0)
    data_type = y.output(tensors[0].data_type)
    if output and all(fixed):
        quantized = map(Tensor.reinterpret, tensors, fixed)
        return apply(*quantized, dtype=data_type, quantization=output).reinterpret(None)
    return y.quantize(apply(*map(Scaling.dequantize, scalings, tensors)), data_type)


def _layer(kind: str, **fields: Any) -> Callable[..., Tensor]:
    return lambda x, *others, **output: x.layer(kind, *others, **fields, **output)


def _unary(inputs: Sequence[Any], apply: Callable[..., Tensor]) -> Tensor:
    require(len(inputs) in (4, 5), f"expected 4 or 5 inputs, got {len(inputs)}")
    return _on_integers(inputs[:3], _scaling(*inputs[3:]), apply)


@converts("com.microsoft.QLinearAdd", "com.microsoft.QLinearMul")
def binary(call: Call, *inputs: Tensor | None) -> Tensor:
    require(len(inputs) in (7, 8), f"expected 7 or 8 inputs, got {len(inputs)}")
    apply = _layer("elementwise_binary", operation=call.node.op_type.removeprefix("QLinear").lower())
    return _on_integers(inputs[:6], _scaling(*inputs[6:]), apply)


@converts("com.microsoft.QLinearSigmoid")
def sigmoid(call: Call, *inputs: Tensor | None) -> Tensor:
    return _unary(inputs, _layer("activation", function="sigmoid"))


@converts("com.microsoft.QLinearLeakyRelu")
def leaky_relu(call: Call, *inputs: Tensor | None, alpha: float = 0.01) -> Tensor:
    return _unary(inputs, _layer("activation", function="leaky_relu", a=alpha))


@converts("com.microsoft.QLinearSoftmax")
def softmax(call: Call, x: Tensor, *scales: Tensor | None, opset: int, axis: int = -1) -> Tensor:
    rows = x if opset >= 13 else x.flatten(x.axis(axis))
    return _unary([rows, *scales], _layer("softmax", axis=x.axis(axis))).reshape(*x.shape)


@converts("com.microsoft.QLinearGlobalAveragePool")
def global_average_pool(call: Call, x: Tensor, *scales: Tensor | None, channels_last: int = 0) -> Tensor:
    axes = range(1, x.rank - 1) if channels_last else range(2, x.rank)
    return _unary([x, *scales], _layer("mean", axes=axes, keep_dims=True))


@converts("com.microsoft.QLinearAveragePool")
def average_pool(
    call: Call,
    x: Tensor,
    *scales: Tensor | None,
    kernel_shape: Ints,
    auto_pad: str = "NOTSET",
    ceil_mode: int = 0,
    channels_last: int = 0,
    count_include_pad: int = 0,
    pads: Ints = (),
    strides: Ints = (),
) -> Tensor:
    channels = -1 if channels_last else 1
    x = x.move_axis(channels, 1)
    window = Window.of(x.shape[2:], kernel_shape, strides, (), pads, auto_pad)
    method = "ignore_value" if count_include_pad else "exclude"

    def apply(image: Tensor, **output: Any) -> Tensor:
        return pool(image, window, "average", ceil_mode, padding_method=method, **output)

    return _unary([x, *scales], apply).move_axis(1, channels)


@converts("com.microsoft.QLinearConcat")
def concat(call: Call, scale: Tensor, zero_point: Tensor, *operands: Tensor | None, axis: int) -> Tensor:
    return _on_integers(operands, _scaling(scale, zero_point), _layer("concat", axis=axis))


@converts("com.microsoft.QLinearWhere")
def where(call: Call, condition: Tensor, *inputs: Tensor | None) -> Tensor:
    require(len(inputs) == 8, f"expected 9 inputs, got {1 + len(inputs)}")
    tensors, scalings = _unpacked(inputs[:6])
    a, b = map(Scaling.dequantize, scalings, tensors)
    y = _scaling(*inputs[6:])
    return y.quantize(a.where(condition, b), y.output(tensors[0].data_type))
