"""Random models of the element-wise operators and the reductions."""

import numpy as np

from tests.formats.tflite.building import Op, Tensor, constant, fed, ints, like
from tests.formats.tflite.drawing import BYTES, FLOAT, MOVABLE, PLAIN, REAL, REAL8, SIGNED, case

BOOL = ("bool",)


def fixed(draw, reach, signed):
    """The one output quantisation that LiteRT allows for a function whose range is known."""
    if not draw.is_quantized:
        return draw.output()
    if draw.dtype == "int16":
        return Tensor("int16", scale=reach / 32768)
    zero_point = (0 if signed else -128) + 128 * (draw.dtype == "uint8")
    return Tensor(draw.dtype, scale=reach / (128 if signed else 256), zero_point=zero_point)


@case("RELU RELU6", REAL, steps=1)
@case("RELU_N1_TO_1 RELU_0_TO_1 HARD_SWISH", REAL8, steps=1)
@case("ABS", (*SIGNED, "int32"), steps=1)
@case("CEIL FLOOR ROUND COS SIN SQUARE", FLOAT)
@case("SIGN", (*FLOAT, "int32"))
@case("NEG", PLAIN)
@case("ELU", (*FLOAT, "qint8"), steps=1)
@case("LOGICAL_NOT", BOOL)
def unary(draw, kind):
    return Op(kind, [draw.input(draw.shape(), -7, 7)], draw.output(7))


@case("LOG RSQRT", (*FLOAT, "qint8"), steps=1)
@case("EXP", SIGNED, steps=1, steps16=6)  # LiteRT interpolates in a table
@case("SQRT", FLOAT)
def unary_of_positive(draw, kind):
    return Op(kind, [draw.input(draw.shape(), 0.3, 2)], draw.output(8))


# LiteRT's 16-bit forms interpolate in tables of 256 or 512 entries.
@case("LOGISTIC TANH", REAL, steps=1, steps16=6)
def squashing(draw, kind):
    return Op(kind, [draw.input(draw.shape())], fixed(draw, 1, signed=kind == "TANH"))


@case("LEAKY_RELU", REAL, steps=1)
def leaky_relu(draw, kind):
    return Op(kind, [draw.input(draw.shape())], draw.output(), "LeakyRelu", alpha=draw.choice(0.1, 0.5, 1.5))


@case("GELU", REAL8, steps=1)
def gelu(draw, kind):
    return Op(kind, [draw.input(draw.shape())], draw.output(), "Gelu", approximate=draw.flag())


@case("PRELU", REAL8, steps=1)
def prelu(draw, kind):
    x = draw.input(draw.shape(4, 4))
    alpha = draw.input(draw.choice(x.shape[3:], x.shape[1:], (1, 1, x.shape[3])), -1, 1, fed=False)
    return Op(kind, [x, alpha], draw.output())


@case("ADD SUB MUL", (*REAL, "int32", "int64"), steps=1)
def arithmetic(draw, kind):
    a, b = draw.broadcasting_shapes()
    inputs = [draw.input(a), draw.input(b, fed=draw.flag())]
    return Op(kind, inputs, draw.output(8), kind.title(), fusedActivationFunction=draw.activation())


@case("DIV", (*FLOAT, "int32", "quint8"), steps=1)
def divide(draw, kind):
    a, b = draw.broadcasting_shapes()
    inputs = [draw.input(a), draw.input(b, *draw.choice((1, 3), (-3, -1)))]
    return Op(kind, inputs, draw.output(), "Div", fusedActivationFunction=draw.activation())


@case("FLOOR_DIV FLOOR_MOD", (*FLOAT, "int32", "int16", "int8"))
def floored(draw, kind):
    a, b = draw.broadcasting_shapes()
    return Op(kind, [draw.input(a), draw.input(b, *draw.choice((0.5, 2), (-2, -0.5)))], draw.output())


@case("POW", (*FLOAT, "int32"))
@case("RIGHT_SHIFT", ("int32", "int16", "uint8"))
def power(draw, kind):
    a, b = draw.broadcasting_shapes()
    return Op(kind, [draw.input(a, 0.2, 4), draw.input(b, 0, 1)], draw.output())


@case("SQUARED_DIFFERENCE", (*FLOAT, "int32", "qint8"), steps=1)
@case("LOGICAL_AND LOGICAL_OR", BOOL)
@case("BITWISE_XOR", ("int32", "int16", "int8"))
def binary(draw, kind):
    return Op(kind, [draw.input(shape) for shape in draw.broadcasting_shapes()], draw.output(30))


@case("MAXIMUM MINIMUM", MOVABLE)
def extreme(draw, kind):
    y = draw.output()
    return Op(kind, [draw.input(shape, like=y) for shape in draw.broadcasting_shapes()], y)


@case("ATAN2", FLOAT)
def atan2(draw, kind):
    edges = [0.0, -0.0, np.inf, -np.inf, 1, -1, *draw.rng.normal(size=4)]
    y, x = np.meshgrid(edges, edges)
    return Op(kind, [fed(y, "float32"), fed(x, "float32")], draw.output())


@case("ADD_N", (*FLOAT, "int32"))
def add_n(draw, kind):
    shape = draw.shape()
    return Op(kind, [draw.input(shape) for _ in range(draw.int(2, 4))], draw.output())


@case("EQUAL NOT_EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL", (*PLAIN, *BYTES))
def comparison(draw, kind):
    elements = draw.output(100)  # coarse, so that some are equal
    if draw.is_quantized:
        elements.scale = 0.75
    inputs = [draw.input(shape, -1, 1, like=elements) for shape in draw.broadcasting_shapes()]
    for tensor in inputs:
        tensor.value = np.asarray(tensor.value.round())
    return Op(kind, inputs, Tensor("bool"))


@case("SELECT SELECT_V2", (*MOVABLE, "bool"))
def select(draw, kind):
    a, b = draw.broadcasting_shapes() if kind == "SELECT_V2" else [draw.shape(2)] * 2
    chooser = draw.choice(a, b) if kind == "SELECT_V2" else draw.choice(a, a[:1], ())
    y = draw.output()
    y.shape = np.broadcast_shapes(a, b)  # LiteRT keeps the declared shape of a single element
    return Op(
        kind, [draw.input(chooser, like=Tensor("bool")), draw.input(a, like=y), draw.input(b, like=y)], y
    )


@case("CAST", (*PLAIN, "uint8", "int16", "bool", "quint8"))
def cast(draw, kind):
    to = draw.choice(*PLAIN, "uint8", "int16", "bool")
    return Op(kind, [draw.input(draw.shape(), 0 if to == "uint8" else -4)], Tensor(to))


@case("QUANTIZE", REAL, steps=1)
def quantize(draw, kind):
    sources = [Tensor(), draw.output()]
    if draw.dtype in ("int8", "uint8"):
        sources.append(type(draw)(0, "qint8" if draw.dtype == "uint8" else "quint8").output())
    y = draw.output(3) if draw.is_quantized else Tensor("int8", scale=[0.02, 0.05, 0.1], axis=1, shape=(2, 3))
    return Op(kind, [draw.input(y.shape or draw.shape(), like=draw.choice(*sources))], y)


@case("DEQUANTIZE", (*BYTES, "qint16", "float16"))
def dequantize(draw, kind):
    x = draw.input((2, 3, 4))
    if draw.dtype == "int8" and draw.flag():
        x.scale, x.zero_point, x.axis = [0.5, 0.01, 3], 0, 1
    return Op(kind, [x], Tensor())


def _axes(draw, rank):
    return ints([draw.axis(rank) for _ in range(draw.int(0, rank))] if draw.int(0, 3) else draw.axis(rank))


@case("MEAN", (*REAL, "int32"), steps=1)
@case("SUM", (*PLAIN, "qint8"), steps=1)
def adding_reduction(draw, kind):
    x = draw.input(draw.shape())
    y = draw.output(20 if kind == "SUM" else 4)
    return Op(kind, [x, _axes(draw, len(x.shape))], y, "Reducer", keepDims=draw.flag())


@case("REDUCE_MAX REDUCE_MIN", MOVABLE)
@case("REDUCE_PROD", PLAIN)
@case("REDUCE_ANY REDUCE_ALL", BOOL)
def reduction(draw, kind):
    x = draw.input(draw.shape(1, 3), -0.4, 0.4) if kind == "REDUCE_PROD" else draw.input(draw.shape())
    return Op(kind, [x, _axes(draw, len(x.shape))], like(x), "Reducer", keepDims=draw.flag())


@case("ARG_MAX ARG_MIN", (*REAL8, "int32", "bool"))
def arg(draw, kind):
    x, wide = draw.input(draw.shape()), draw.flag()
    axis = constant([draw.axis(len(x.shape))], draw.choice("int32", "int64"))
    y = Tensor("int64" if wide else "int32")
    return Op(kind, [x, axis], y, kind.title().replace("_", ""), outputType=4 if wide else 2)


@case("SOFTMAX", REAL, steps=1, steps16=16)
def softmax(draw, kind):
    x = draw.input(draw.shape(), -2, 2)
    return Op(kind, [x], fixed(draw, 1, signed=False), "Softmax", beta=draw.choice(1.0, 0.5, 2.0))


@case("LOG_SOFTMAX", REAL8, steps=1)
def log_softmax(draw, kind):
    y = (
        Tensor(draw.dtype, scale=1 / 16, zero_point=np.iinfo(draw.dtype).max)
        if draw.is_quantized
        else Tensor()
    )
    return Op(kind, [draw.input(draw.shape())], y)


@case("L2_NORMALIZATION", REAL8, steps=1)
def l2_normalization(draw, kind):
    x = draw.input(draw.shape(least=2))
    if not draw.is_quantized:
        x.value *= draw.choice(1, 1e-8)  # below the least norm
    return Op(kind, [x], fixed(draw, 1, signed=True), "L2Norm")


@case("CUMSUM", PLAIN)
def cumsum(draw, kind):
    x = draw.input(draw.shape())
    axis = ints(draw.axis(len(x.shape)))
    return Op(kind, [x, axis], like(x), "Cumsum", exclusive=draw.flag(), reverse=draw.flag())


@case("TOPK_V2", (*PLAIN, *BYTES))
def top_k(draw, kind):
    x = draw.input(draw.shape(least=2))
    return Op(kind, [x, ints(draw.int(1, x.shape[-1]))], [like(x), Tensor(draw.choice("int32", "int16"))])
