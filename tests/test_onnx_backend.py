import numpy as np
import pytest
from onnx import helper
from onnx.backend.base import Backend, BackendRep

import armnn_py as ann
from armnn_py import onnx_backend
from tests.formats.onnx.building import from_text

SUBTRACT = from_text("g (float[n] a, float[n] b) => (float[n] y) {y = Sub(a, b)}")
A, B = np.float32([5, 7]), np.float32([1, 2])


def test_it_implements_the_standard_interface(backend):
    prepared = onnx_backend.prepare(SUBTRACT, "CPU", backends=[backend], threads=1)
    assert issubclass(onnx_backend.OnnxBackend, Backend)
    assert isinstance(prepared, BackendRep)
    assert prepared.run([A, B])[0].tolist() == [4, 5]
    assert prepared.run({"b": A, "a": B})["y"].tolist() == [-4, -5]
    assert backend in prepared.model.summary()


def test_a_model_runs_from_a_path_with_the_runners_tolerances(tmp_path):
    (tmp_path / "m.onnx").write_bytes(SUBTRACT.SerializeToString())
    (y,) = onnx_backend.run_model(tmp_path / "m.onnx", (A, B), backends=["CpuRef"], rtol=1e-3, atol=1e-7)
    assert y.tolist() == [4, 5]


def test_a_node_runs_in_the_opset_that_is_asked_for():
    node, x = helper.make_node("Softmax", ["x"], ["y"]), np.zeros((1, 2, 2), np.float32)
    assert onnx_backend.run_node(node, [x], backends=["CpuRef"])[0].max() == 0.5
    assert onnx_backend.run_node(node, [x], backends=["CpuRef"], opset_version=11)[0].max() == 0.25


def test_compatibility_follows_the_operators_and_the_device():
    assert onnx_backend.is_compatible(SUBTRACT)
    assert not onnx_backend.is_compatible(SUBTRACT, "CUDA")
    assert not onnx_backend.is_compatible(from_text("g (float[1] x) => (float[1] y) {y = Frobnicate(x)}"))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"device": "CUDA"}, "unknown device"), ({"backends": ["Npu"]}, "Npu"), ({"turbo": 1}, "turbo")],
)
def test_no_option_is_ignored(options, message):
    with pytest.raises(ann.ArmnnError, match=message):
        onnx_backend.prepare(SUBTRACT, **options)


@pytest.mark.parametrize("domain", ["", "ai.onnx"])
@pytest.mark.parametrize("x", [np.float32(3), A, A[None]], ids=["scalar", "vector", "one row"])
def test_a_node_takes_one_array_as_its_only_input(x, domain):
    (y,) = onnx_backend.run_node(helper.make_node("Neg", ["x"], ["y"], domain=domain), x, backends=["CpuRef"])
    assert y.tolist() == (-x).tolist()


def test_a_node_refuses_a_type_that_onnx_lacks():
    with pytest.raises(ann.InvalidArgumentError, match="input 'x' is of type datetime64"):
        onnx_backend.run_node(helper.make_node("Neg", ["x"], ["y"]), [np.datetime64("2020")])
