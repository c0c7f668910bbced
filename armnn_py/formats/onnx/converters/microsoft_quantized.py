"""The operators that ONNX Runtime's quantiser writes for layers other than products."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from armnn_py.formats.onnx.converters.pooling import pool
from armnn_py.formats.onnx.converters.quantization import Scaling
from armnn_py.formats.onnx.converters.windows import Window
from armnn_py.formats.onnx.nodes import Call
from armnn_py.formats.onnx.table import Ints, converts
from armnn_py.formats.onnx.values import Tensor, require


def _on_integers(operands: Sequence[Any], y: Scaling, apply: Callable[..., Tensor]) -> Tensor:
    """Give ``apply(*tensors, **output)``, for ``operands`` in threes: tensor, scale, zero point.

    It runs on the integers if layers can carry all the scales, and otherwise on floats.
    """
    require(operands and len(operands) % 3 == 0, "expected a scale and a zero point for each tensor")
    tensors, scalings = operands[::3], list(map(Scaling, operands[1::3], operands[2::3]))
    require(all(s.scale.size == 1 for s in [*scalings, y]), "expected one scale for each tensor")
    fixed, output = [scaling.fixed(0) for scaling in scalings], y.fixed(0)
    data_type = y.output(tensors[0].data_type)
    if output and all(fixed):
        return apply(
            *map(Tensor.reinterpret, tensors, fixed), dtype=data_type, quantization=output
        ).reinterpret(None)
    return y.quantize(apply(*map(Scaling.dequantize, scalings, tensors)), data_type)


def _layer(kind: str, **fields: Any) -> Callable[..., Tensor]:
    return lambda x, *others, **output: x.layer(kind, *others, **fields, **output)


def _unary(inputs: Sequence[Any], apply: Callable[..., Tensor]) -> Tensor:
    require(len(inputs) in (4, 5), f"expected 4 or 5 inputs, got {len(inputs)}")
    return _on_integers(inputs[:3], Scaling(*inputs[3:]), apply)


@converts("com.microsoft.QLinearAdd", "com.microsoft.QLinearMul")
def binary(call: Call, *inputs: Tensor) -> Tensor:
    require(len(inputs) in (7, 8), f"expected 7 or 8 inputs, got {len(inputs)}")
    apply = _layer("elementwise_binary", operation=call.node.op_type.removeprefix("QLinear").lower())
    return _on_integers(inputs[:6], Scaling(inputs[6], inputs[7] if inputs[7:] else None), apply)


@converts("com.microsoft.QLinearSigmoid")
def sigmoid(call: Call, *inputs: Tensor) -> Tensor:
    return _unary(inputs, _layer("activation", function="sigmoid"))


@converts("com.microsoft.QLinearLeakyRelu")
def leaky_relu(call: Call, *inputs: Tensor, alpha: float = 0.01) -> Tensor:
    return _unary(inputs, _layer("activation", function="leaky_relu", a=alpha))


@converts("com.microsoft.QLinearSoftmax")
def softmax(call: Call, x: Tensor, *scales: Tensor, opset: int, axis: int = -1) -> Tensor:
    rows = x if opset >= 13 else x.flatten(x.axis(axis))
    return _unary([rows, *scales], _layer("softmax", axis=x.axis(axis))).reshape(*x.shape)


@converts("com.microsoft.QLinearGlobalAveragePool")
def global_average_pool(call: Call, x: Tensor, *scales: Tensor, channels_last: int = 0) -> Tensor:
    axes = range(1, x.rank - 1) if channels_last else range(2, x.rank)
    return _unary([x, *scales], _layer("mean", axes=axes, keep_dims=True))


@converts("com.microsoft.QLinearAveragePool")
def average_pool(
    call: Call,
    x: Tensor,
    *scales: Tensor,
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
def concat(call: Call, scale: Tensor, zero_point: Tensor, *operands: Tensor, axis: int) -> Tensor:
    return _on_integers(operands, Scaling(scale, zero_point), _layer("concat", axis=axis))


@converts("com.microsoft.QLinearWhere")
def where(call: Call, condition: Tensor, *inputs: Tensor) -> Tensor:
    require(len(inputs) == 8, f"expected 9 inputs, got {1 + len(inputs)}")
    y = Scaling(inputs[6], inputs[7])
    a, b = (Scaling(inputs[i + 1], inputs[i + 2]).dequantize(inputs[i]) for i in (0, 3))
    return y.quantize(a.where(condition, b), inputs[7].data_type)
