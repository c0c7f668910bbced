"""A network with every kind of content. ``version1.annpy`` was saved from it, and must never change."""

import numpy as np

import armnn_py as ann
from armnn_py.formats.tflite.operator import TfLiteOperator
from armnn_py.graph.operator import OperatorDescriptor, OperatorLayer
from tests.formats.onnx.building import from_text

ONNX = """
g (float[n, 2] x, bool choice) => (float[n, 2] chosen, float[2] threes) {
    doubled = local.twice(x)
    chosen = If(choice) <
        then_branch = a () => (float[n, 2] y) { y = LeakyRelu<alpha = 0.5>(doubled) },
        else_branch = b () => (float[n, 2] y) <float one = {1}> { y = Add(x, one) }>
    size = Constant<value_ints = [2]>()
    threes = ConstantOfShape<value = float[1] {3}>(size)
}
<domain: "local", opset_import: ["": 17]> twice (a) => (b) { b = Add(a, a) }
"""


def sample():
    net = ann.read_network(from_text(ONNX).SerializeToString())
    chosen = net.output_layers[0].inputs[0]
    add = TfLiteOperator("ADD", {"activation": "RELU"}, (ann.TensorInfo((1, 2)),))
    rectified = net.add_layer(OperatorLayer, [chosen, np.float32([1, 1])], OperatorDescriptor(add)).output
    clamped = net.add_activation(rectified, function="bounded_relu", a=np.inf, b=0.5, name="clamp µ")
    net.add_output("padded", net.add_pad(clamped, padding=((0, 0), (1, 0)), value=np.nan))
    stored = net.add_quantize(clamped, dtype="int8", quantization=ann.Quantization(0.5, -1))
    weights = ann.ConstTensor(np.int8([[1, 2], [3, 4]]), ann.Quantization([1, 0.5], axis=1))
    net.add_output("product", net.add_fully_connected(stored, weights, dtype="float32"))
    count = net.add_elementwise_binary(
        net.add_input("count", (1,), "int64"), np.int64([2**40]), operation="add"
    )
    net.add_output("next", count)
    net.add_output("counted", net.add_select(np.array([True]), count, np.int64([0])))
    net.add_state("count", "next", np.int64([1]))
    net.add_output(
        "reversed", net.add_strided_slice(np.float16([1, 2]), begin=[None], end=[None], stride=[-1])
    )
    net.input_aliases, net.output_aliases, net.metadata = {"data": "x"}, {"y": "chosen"}, {"labels": "α\nβ"}
    return net
