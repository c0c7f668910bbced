"""A model that starts from the cache behaves as one that was compiled."""

import concurrent.futures
import os
import pickle
import sys
import types
import typing

import numpy as np
import onnx.parser
import pytest

import armnn_py as ann
from armnn_py import cache
from armnn_py.formats.saved import serialize
from armnn_py.snapshots import keys
from armnn_py.snapshots.store import SnapshotStore
from tests.processes import run_python
from tests.random_layers import GENERATORS, OPERATIONS, assert_agrees

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="snapshots are for Linux")

X = np.float32([[1, 2], [3, 4]])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ARMNN_PY_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def scaling(factor, rows=2):
    net = ann.Network()
    net.add_output(
        "y", net.add_fully_connected(net.add_input("x", (rows, 2)), np.eye(2, dtype="f4") * factor)
    )
    net.input_aliases["given"], net.output_aliases["result"] = "x", "y"
    return serialize(net)


def onnx_model(graph):
    return onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> {graph}')


def is_restored(model):
    return model._forms._variants is None


def restored(source, *inputs):
    ann.load(source).run(*inputs)
    model = ann.load(source)
    assert is_restored(model)
    return model


def test_a_warm_start_imports_neither_the_compiler_nor_the_graph(folder):
    code = """
        print(ann.load(ann.samples.DIGITS_ONNX).run(np.ones((1, 1, 28, 28), "f4"))[0].tolist())
        print(sorted({"llvmlite", "armnn_py.graph", "google.protobuf"} & set(sys.modules)))
    """
    (cold, imported), (warm, none) = (run_python(code).splitlines() for _ in range(2))
    assert (warm, imported, none) == (cold, "['armnn_py.graph', 'google.protobuf', 'llvmlite']", "[]")


def test_a_network_is_whole_however_it_is_imported():
    code = """
        import pickle
        from armnn_py.graph import Network
        net = Network()
        net.add_output("y", net.add_softmax(net.add_input("x", (2,))))
        print(ann.Model(pickle.loads(pickle.dumps(net))).run([1, 1])[0], "Runtime" in dir(ann))
    """
    assert run_python(code) == "[0.5 0.5] True"


#: The unary operations call the C library.
LAYERS = [(name,) for name in GENERATORS] + [
    ("elementwise_unary", o) for o in OPERATIONS["elementwise_unary"]
]


@pytest.mark.parametrize("case", LAYERS, ids="-".join)
def test_every_layer_agrees_with_the_reference(case, folder):
    drawn = (GENERATORS[case[0]](np.random.default_rng([seed, 0]), *case[1:]) for seed in range(9))
    network, inputs = next(each for each in drawn if ann.optimize(each[0]).steps)  # some change nothing
    model = restored(serialize(network), *inputs)
    assert_agrees(model.run(*inputs), ann.Model(network, ["CpuRef"]).run(*inputs), network)


@pytest.mark.parametrize("rows", [2, "n"])
def test_calls_need_no_network(rows, folder):
    model, into = restored(scaling(3, rows), X), np.zeros_like(X)
    model.run_into({"result": into}, given=X)
    np.testing.assert_array_equal([into, *model.run(X), *model.run_real(X)], [3 * X] * 3)
    assert model.inputs == {"x": ann.TensorInfo((rows, 2))}
    with pytest.raises(ann.InvalidArgumentError, match="input 'x'"):
        model.run(X.astype("f8"))
    assert is_restored(model)
    assert model.outputs == {"y": ann.TensorInfo((rows, 2))}


@pytest.mark.parametrize("rows", [2, "n"])
def test_the_network_comes_back_after_the_file_has_changed(rows, folder, tmp_path):
    path = tmp_path / "model"
    path.write_bytes(scaling(3, rows))
    model, other = restored(path, X), ann.load(path)
    model.run(X)
    path.write_bytes(scaling(5, rows))
    assert "FullyConnected  float32[2, 2]  CpuAcc" in model.summary()
    np.testing.assert_array_equal([*model.run(X), *pickle.loads(pickle.dumps(other)).run(X)], [3 * X] * 2)
    np.testing.assert_array_equal(ann.load(path).run(X)[0], 5 * X)


def test_threads_may_bring_other_shapes_at_once(folder):
    model = restored(scaling(2, "n"), X)

    def call(number):
        x = np.full((2 + number % 50 // 48, 2), number, "f4")
        return np.array_equal(model.run(x)[0], 2 * x)

    with concurrent.futures.ThreadPoolExecutor(8) as threads:
        assert all(threads.map(call, range(400)))


def test_states_carry_over_when_the_network_takes_over(folder):
    net = ann.Network()
    total = net.add_elementwise_binary(net.add_input("x", (1,)), net.add_input("s", (1,)), operation="add")
    net.add_output("total", total)
    net.add_output("kept", total)
    net.add_state("s", "kept", np.float32([10]))
    model = restored(serialize(net), [0])
    assert [model.run([2])[0][0], bool(model.summary()), model.run([3])[0][0]] == [12, True, 15]


def test_a_snapshot_holds_only_for_the_values_that_decided_it(folder):
    source = onnx_model("g (float[2, 2] x, int64[2] s) => (float[?, ?] y) {y = Reshape(x, s)}")
    model = restored(source.SerializeToString(), X, [1, 4])
    assert model.run(X, [1, 4])[0].shape == (1, 4) and is_restored(model)
    assert model.run(X, [4, 1])[0].shape == (4, 1)
    assert ann.load(source.SerializeToString()).run(X, [2, 2])[0].shape == (2, 2)


def test_a_callers_data_is_not_stored(folder):
    source = onnx_model("g (float[20] x) => (int64[1, ?] y) {y = NonZero(x)}").SerializeToString()
    assert ann.load(source).run(np.eye(20, dtype="f4")[7])[0].tolist() == [[7]]
    assert not (folder / "models").exists()


def test_a_changed_network_is_not_stored_under_its_files_name(folder):
    model = ann.load(scaling(2, "n"))
    model.network.add_output("extra", model.network.input_layers[0].output)
    assert len(model.run(X)) == 2
    assert len(ann.load(scaling(2, "n")).run(X)) == 1


def test_what_a_caller_does_to_the_inputs_dict_is_not_stored(folder):
    model = ann.load(scaling(2, "n"))
    model.inputs["x"] = ann.TensorInfo((2, 2))
    model.run(X)
    assert ann.load(scaling(2, "n")).inputs == {"x": ann.TensorInfo(("n", 2))}


def test_changes_to_a_restored_models_network_count(folder):
    model, into = restored(scaling(2, "n"), X), np.zeros((2, 3, 2), "f4")
    model.network.add_output("extra", model.network.input_layers[0].output)
    model.network.output_aliases["more"] = "extra"
    model.run_into({"y": into[0], "more": into[1]}, np.ones((3, 2), "f4"))
    assert list(model.outputs) == ["y", "extra"] and into[:, 0, 0].tolist() == [2, 1]


def test_a_process_whose_package_was_upgraded_stores_nothing(folder, monkeypatch):
    monkeypatch.setattr(keys, "_installation", keys._installation.__wrapped__)
    monkeypatch.setattr(keys, "_IMPORTED_AT", 0)
    ann.load(scaling(2))
    assert not (folder / "models").exists()


def test_annotations_resolve():
    hints = [typing.get_type_hints(each) for each in (ann.Model.__init__, ann.read_network, ann.Model.debug)]
    assert hints[0]["network"] is hints[1]["return"] is ann.Network


@pytest.mark.parametrize("call", ["model.summary()", "model.with_outputs('scores')", "pickle.dumps(model)"])
def test_a_fork_waits_for_deferred_imports(call):
    code = f"""
        import pickle, signal, threading
        model = ann.load(ann.samples.DIGITS_TFLITE)
        threading.Thread(target=lambda: {call}).start()
        while "armnn_py.graph" not in sys.modules:
            time.sleep(0.001)
        if os.fork() == 0:
            signal.alarm(30)
            os._exit(0 if ann.Network().add_softmax and ann.Runtime() else 1)
        print(os.wait()[1])
    """
    ann.load(ann.samples.DIGITS_TFLITE)
    assert run_python(code) == "0"


def test_a_file_that_changes_while_it_is_read_is_not_stored(folder, tmp_path, monkeypatch):
    (path := tmp_path / "model").write_bytes(scaling(2))
    monkeypatch.setattr(
        SnapshotStore, "read_interface", lambda _: path.write_bytes(scaling(5)) and os.utime(path, (1, 1))
    )
    ann.load(path)
    assert not (folder / "models").exists()


def test_external_data_is_read_again(folder, tmp_path):
    source = onnx_model("g (float[2, 2] x) => (float[2, 2] y) {y = Mul(x, w)}")
    source.graph.initializer.append(onnx.numpy_helper.from_array(X, "w"))
    onnx.save(source, tmp_path / "m.onnx", save_as_external_data=True, location="w", size_threshold=0)
    for factor in (2, 3):
        (tmp_path / "w").write_bytes(np.full(4, factor, "<f4").tobytes())
        np.testing.assert_array_equal(ann.load(tmp_path / "m.onnx").run(X)[0], factor * X)


def test_settings_are_still_checked(folder):
    restored(scaling(2), X)
    for error, settings in [
        (ann.LimitError, {"limits": ann.Limits(tensor_bytes=8)}),
        (ann.InvalidArgumentError, {"threads": 0}),
        (ann.InvalidArgumentError, {"input_shapes": {"x": (3, 2)}}),
        (ann.InvalidArgumentError, {"backend_options": {"CpuAcc": {"isa": 1}}}),
    ]:
        with pytest.raises(error):
            ann.load(scaling(2), **settings)
    assert is_restored(ann.load(scaling(2), backend_options=types.MappingProxyType({})))
    assert "CpuAcc" not in ann.load(scaling(2), ["CpuRef"]).summary()


@pytest.mark.parametrize("part", ["_cpu", "_sources"])
def test_another_cpu_or_release_compiles_for_itself(part, folder, monkeypatch):
    restored(scaling(2), X)
    monkeypatch.setattr(keys, "_installation", keys._installation.__wrapped__)
    assert is_restored(ann.load(scaling(2)))
    monkeypatch.setattr(keys, part, lambda *_: ["another"])
    assert not is_restored(ann.load(scaling(2)))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(path.read_bytes()[:-1]),
        lambda path: path.write_bytes(path.read_bytes()[:-60] + b"\x7f" * 60),
        lambda path: path.chmod(0o666),
    ],
    ids=["missing", "cut", "changed", "shared"],
)
def test_any_damaged_entry_costs_only_time_and_is_mended(spoil, folder):
    restored(scaling(2), X)
    paths = [entry.path for entry in cache.list_entries() if entry.kind in ("models", "weights")]
    assert len(paths) == 3
    for path in paths:
        spoil(path)
        model = ann.load(scaling(2))
        assert not is_restored(model) and is_restored(ann.load(scaling(2)))
        np.testing.assert_array_equal(model.run(X)[0], 2 * X)


def test_shapes_share_large_weights_on_disk_and_too_large_ones_are_not_stored(folder, monkeypatch):
    net, double = ann.Network(), np.eye(320, dtype="f4") * 2
    net.add_output("y", net.add_fully_connected(net.add_input("x", ("n", 320)), double))
    monkeypatch.setenv("ARMNN_PY_CACHE_SIZE", "1M")
    ann.load(serialize(net)).run(double)
    assert not (folder / "weights").exists()
    monkeypatch.delenv("ARMNN_PY_CACHE_SIZE")
    for x in (double, double[:99]):
        np.testing.assert_array_equal(restored(serialize(net), x).run(x)[0], 2 * x)
    assert sum(entry.nbytes > double.nbytes for entry in cache.list_entries()) == 1
