"""Random models of the operators that have weights or slide windows."""

import math

import numpy as np

from tests.formats.tflite.building import Op, Tensor, constant, ints, like
from tests.formats.tflite.drawing import FLOAT, MOVABLE, REAL, REAL8, SIGNED, case


def weights_and_bias(draw, x, shape, axis):
    """Weights that keep the outputs within about ±4, and a bias that may be absent where LiteRT allows."""
    channels = shape[axis]
    reach = 1.5 / math.sqrt(math.prod(shape) / channels)
    if not draw.is_quantized:
        return draw.input(shape, -reach, reach, fed=False), draw.input((channels,), -1, 1, fed=False)
    if draw.dtype == "uint8":
        weights = draw.input(shape, -reach, reach, fed=False)
    else:
        scale = np.float32(reach / 127 * draw.rng.uniform(0.3, 1.3, draw.choice(1, channels)))
        weights = constant(draw.rng.integers(-127, 128, shape), "int8", scale=scale, axis=axis % len(shape))
    unit = np.float32(x.scale * weights.scale)
    stored = np.rint(draw.rng.uniform(-1, 1, channels) / unit)
    return weights, constant(stored, "int64" if draw.dtype == "int16" else "int32", scale=unit)


def sliding(draw, axes="HW", dilated=True):
    options = {"padding": draw.int(0, 1), "fusedActivationFunction": draw.activation()}
    options |= {f"stride{axis}": draw.int(1, 3) for axis in axes}
    return options | {f"dilation{axis}Factor": draw.int(1, 2) for axis in axes if dilated}


def image(draw, channels, axes=2):
    return draw.input((draw.int(1, 2), *(draw.int(5, 9) for _ in range(axes)), channels))


# With 16-bit activations, LiteRT keeps only 15 bits of the multiplier.
@case("CONV_2D", REAL, steps=1, steps16=2)
def conv_2d(draw, kind):
    groups, depth = draw.choice(1, 1, 2, 3), draw.int(1, 5)
    x = image(draw, groups * depth)
    shape = (groups * draw.int(1, 4), draw.int(1, 3), draw.int(1, 3), depth)
    return Op(kind, [x, *weights_and_bias(draw, x, shape, 0)], draw.output(), "Conv2D", **sliding(draw))


@case("DEPTHWISE_CONV_2D", REAL, steps=1, steps16=2)
def depthwise(draw, kind):
    x, multiplier = image(draw, draw.int(1, 5)), draw.int(1, 3)
    shape = (1, draw.int(1, 3), draw.int(1, 3), x.shape[3] * multiplier)
    inputs = [x, *weights_and_bias(draw, x, shape, 3)]
    return Op(kind, inputs, draw.output(), "DepthwiseConv2D", depthMultiplier=multiplier, **sliding(draw))


@case("CONV_3D", FLOAT)
def conv_3d(draw, kind):
    x = image(draw, draw.int(1, 3), axes=3)
    shape = (*(draw.int(1, 3) for _ in "DHW"), x.shape[4], draw.int(1, 4))
    inputs = [x, *weights_and_bias(draw, x, shape, 4)][: draw.int(2, 3)]
    return Op(kind, inputs, draw.output(), "Conv3D", **sliding(draw, "DHW"))


@case("TRANSPOSE_CONV", REAL, steps=1, steps16=2)
def transpose_conv(draw, kind):
    x, options = image(draw, draw.int(1, 4)), sliding(draw, dilated=False)
    shape = (draw.int(1, 4), draw.int(1, 4), draw.int(1, 4), x.shape[3])
    space = [
        (size - 1) * stride + (window if options["padding"] else 1) + draw.int(0, stride - 1)
        for size, window, stride in zip(
            x.shape[1:3], shape[1:3], [options["strideH"], options["strideW"]], strict=True
        )
    ]
    weights, bias = weights_and_bias(draw, x, shape, 0)
    inputs = [ints([x.shape[0], *space, shape[0]]), weights, x, bias][: draw.int(3, 4)]
    return Op(kind, inputs, draw.output(), "TransposeConv", **options)


@case("FULLY_CONNECTED", REAL, steps=1, steps16=2)
def fully_connected(draw, kind):
    x, keep = draw.input(draw.shape(2, 4, least=2)), draw.flag()
    depth = x.shape[-1] if keep else math.prod(x.shape[draw.int(1, len(x.shape) - 1) :])
    weights, bias = weights_and_bias(draw, x, (draw.int(1, 9), depth), 0)
    options = {"keepNumDims": keep, "fusedActivationFunction": draw.activation()}
    return Op(kind, [x, weights, draw.choice(bias, bias, None)], draw.output(), "FullyConnected", **options)


@case("BATCH_MATMUL", SIGNED, steps=1, steps16=2)
def batch_matmul(draw, kind):
    rows, depth, columns, adj_x, adj_y = (
        draw.int(1, 6),
        draw.int(1, 6),
        draw.int(1, 6),
        draw.flag(),
        draw.flag(),
    )
    first, second = (
        shape[:3] for shape in draw.choice(((), ()), ((2,), ()), ((3, 1), (1, 2)), ((2,), (2, 2)))
    )
    a = draw.input((*first, *((depth, rows) if adj_x else (rows, depth))))
    b = draw.input((*second, *((columns, depth) if adj_y else (depth, columns))), -1, 1, fed=draw.flag())
    return Op(kind, [a, b], draw.output(8), "BatchMatMul", adjX=adj_x, adjY=adj_y)


@case("AVERAGE_POOL_2D", REAL, steps=1)
@case("MAX_POOL_2D", REAL)
@case("L2_POOL_2D", FLOAT)
def pool_2d(draw, kind):
    x, window = image(draw, draw.int(1, 5)), {"filterHeight": draw.int(1, 4), "filterWidth": draw.int(1, 4)}
    return Op(kind, [x], like(x), "Pool2D", **window, **sliding(draw, dilated=False))


@case("RESIZE_BILINEAR", REAL8, steps=1)
@case("RESIZE_NEAREST_NEIGHBOR", REAL)
def resize(draw, kind):
    x, (corners, centers) = image(draw, draw.int(1, 3)), draw.choice((0, 0), (0, 1), (1, 0))
    x.value = x.value if not draw.is_quantized else np.sort(x.value, axis=None).reshape(x.shape)
    size, table = ints([draw.int(1, 14), draw.int(1, 14)]), kind.title().replace("_", "")
    return Op(kind, [x, size], like(x), table, alignCorners=corners, halfPixelCenters=centers)


@case("LOCAL_RESPONSE_NORMALIZATION", FLOAT)
def local_response_normalization(draw, kind):
    options = {
        "radius": draw.int(0, 4),
        "bias": draw.choice(1, 2.5),
        "alpha": 0.3,
        "beta": draw.choice(0.5, 0.75),
    }
    return Op(kind, [image(draw, draw.int(1, 7))], Tensor(), "LocalResponseNormalization", **options)


@case("DEPTH_TO_SPACE SPACE_TO_DEPTH", (*REAL8, "int32", "int64"))
def depth_and_space(draw, kind):
    block = draw.int(1, 3)
    x = draw.input((draw.int(1, 2), block * draw.int(1, 3), block * 2, block * block * draw.int(1, 2)))
    return Op(kind, [x], like(x), kind.title().replace("_", ""), blockSize=block)


@case("BATCH_TO_SPACE_ND", MOVABLE)
def batch_to_space(draw, kind):
    block = [draw.int(1, 3) for _ in range(draw.int(1, 2))]
    x = draw.input((math.prod(block) * draw.int(1, 2), *(draw.int(3, 5) for _ in block), 2))
    return Op(kind, [x, ints(block), ints([[draw.int(0, 1), draw.int(0, 1)] for _ in block])], like(x))


@case("SPACE_TO_BATCH_ND", MOVABLE)
def space_to_batch(draw, kind):
    block = [draw.int(1, 3) for _ in range(draw.int(1, 2))]
    padding = [[draw.int(0, 2), draw.int(0, 2)] for _ in block]
    x = draw.input(
        (draw.int(1, 2), *(6 * size - sum(pair) for size, pair in zip(block, padding, strict=True)), 2)
    )
    return Op(kind, [x, ints(block), ints(padding)], like(x))


@case("TFLite_Detection_PostProcess", (*FLOAT, "quint8"))
def detection(draw, kind):
    count, classes = 30, draw.int(1, 4)
    boxes = draw.input((1, count, 4 if draw.is_quantized else draw.choice(4, 6)), -2, 2)
    scores = draw.input((1, count, classes + draw.int(0, 1)), 0, 1)
    if draw.is_quantized:  # distinct, since LiteRT leaves the order of ties open
        scores.value = np.uint8(draw.rng.permutation(256)[: scores.value.size]).reshape(scores.shape)
        scores.scale, scores.zero_point = 1 / 256, 0
    options = {"max_detections": draw.int(1, 4), "max_classes_per_detection": 1, "num_classes": classes}
    options |= {"nms_score_threshold": 0.1, "nms_iou_threshold": 0.5, "use_regular_nms": draw.flag()}
    options |= {"y_scale": 10.0, "x_scale": 8.0, "h_scale": 5.0, "w_scale": 4.0}
    anchors = draw.input((count, 4), 0.2, 0.8, fed=False)
    return Op(kind, [boxes, scores, anchors], [Tensor() for _ in range(4)], **options)
