"""What is left of real models once they are optimised."""

from collections import Counter

import numpy as np
import pytest

import armnn_py as ann
from tests.optimizer.checking import label
from tests.shared import SHARED, needs_shared

pytestmark = needs_shared


def optimized_layers(name):
    network = ann.read_network(SHARED / "models" / f"{name}.onnx")
    with np.load(SHARED / "models" / f"{name}.npz") as recorded:
        values = {layer.name: recorded[f"in{i}"] for i, layer in enumerate(network.input_layers)}
    shapes = {name: value.shape for name, value in values.items()}
    optimized = ann.optimize(network, ["CpuRef"], input_shapes=shapes, input_values=values)
    return [step.layers[0] for step in optimized.steps]


def test_a_qdq_model_convolves_integers_in_nhwc():
    found = optimized_layers("squeezenet_qdq")
    convolutions = [layer for layer in found if layer.kind == "Convolution2d"]
    assert len(convolutions) == 26
    for layer in convolutions:
        assert layer.descriptor.layout == "NHWC" and layer.inputs[1].constant
        assert layer.inputs[0].info.is_quantized and layer.output.info.is_quantized
    assert [layer.kind for layer in found if "uantize" in layer.kind] == ["Quantize", "Dequantize"]


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("mnist_float", {"Transpose": 0, "add": 0}),
        ("mnist_qlinear", {"Transpose": 0, "Reinterpret": 0}),
        ("yunet_dynamic", {"Transpose": 1}),
        ("super_resolution_float", {"Transpose": 1}),
        ("ppocr_v4_rec", {"BatchNormalization": 0, "LayerNormalization": 5, "hard_swish": 28}),
    ],
)
def test_needless_layers_are_gone(name, counts):
    found = Counter(map(label, optimized_layers(name)))
    assert {kind: found[kind] for kind in counts} == counts
