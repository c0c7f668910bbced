"""Layers from outside the package, which only their own backend can run."""

from dataclasses import dataclass

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import backends
from armnn_py.backends import registry
from armnn_py.graph import Descriptor, Layer


@dataclass(frozen=True)
class FamiliarDescriptor(Descriptor):
    """Fields that built-in layers have too, with other meanings."""

    window: str = "hann"
    block_shape: str = "square"
    block_size: str = "large"


# They are abstract so that they give no other test's network an ``add_…`` method.
class DoubleLayer(Layer[FamiliarDescriptor], abstract=True):
    def infer_outputs(self, x):
        return [x]


class AffineLayer(Layer[Descriptor], abstract=True):
    is_elementwise = True

    def infer_outputs(self, x, scale=None, shift=None):
        return [x]


class DotLayer(ann.layers.ProductLayer[Descriptor], abstract=True):
    def infer_outputs(self, x, weights):
        return [self.product_result((1,), x, weights, None, axis=1)]


FORMULAS = {
    DoubleLayer: lambda x: 2 * x,
    AffineLayer: lambda x, scale, shift: (
        x * (1 if scale is None else scale) + (0 if shift is None else shift)
    ),
    DotLayer: np.matmul,
}


class ForeignWorkload(backends.BaseWorkload):
    @classmethod
    def covers(cls, layer):
        return type(layer) in FORMULAS

    def execute(self):
        arrays = [handle.read() if handle else None for handle in self.inputs]
        self.outputs[0].write(FORMULAS[type(self.layer)](*arrays))


class ForeignBackend(backends.Backend):
    id = "Foreign"
    layer_support = backends.LayerSupport([ForeignWorkload])

    def create_memory_manager(self, context):
        return backends.HostMemoryManager()


@pytest.fixture(autouse=True)
def foreign_backend(monkeypatch):
    monkeypatch.setattr(registry, "_backends", dict(registry._backends))
    backends.register_backend(ForeignBackend())


def run(net, y):
    net.add_output("y", y)
    return ann.Runtime().load(ann.optimize(net, ["Foreign", "CpuRef"])).run(*net.values)[0].ravel().tolist()


def test_the_names_of_its_fields_mean_nothing_to_the_optimiser(net):
    assert run(net, net.add(DoubleLayer, net.given(np.float32([1, 2])))) == [2, 4]


@pytest.mark.parametrize("size", [2, 100_000])
def test_on_constants_it_runs_on_its_backend(net, size):
    assert run(net, net.add(DoubleLayer, np.ones(size, "f4"))) == [2] * size


@pytest.mark.parametrize(
    "move",
    [
        lambda net, x: net.add_transpose(x, axes=(1, 0)),
        lambda net, x: net.add_reshape(net.relu(x), shape=(2,)),
        lambda net, x: net.add_broadcast_to(x, shape=(1, 1, 2)),
    ],
    ids=["transpose", "reshape", "broadcast"],
)
def test_an_absent_input_keeps_its_place_when_a_move_sinks(net, move):
    x = move(net, net.given(np.float32([[1, 2]])))
    assert run(net, net.add(AffineLayer, x, shift=np.float32(10))) == [11, 12]


def test_a_product_of_dequantised_operands_stays_as_it_was_written(net):
    halves = ann.Quantization(0.5)
    x = net.add_dequantize(net.given(np.int8([2, 4]), halves))
    weights = net.add_dequantize(ann.ConstTensor(np.int8([[6], [8]]), halves))
    assert run(net, net.add(DotLayer, x, weights)) == [1 * 3 + 2 * 4]
