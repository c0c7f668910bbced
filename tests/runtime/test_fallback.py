import numpy as np
import pytest

import armnn_py as ann

pytestmark = pytest.mark.usefixtures("mock")


def chain(*functions):
    net = ann.Network()
    y = net.add_input("x", (2,))
    for function in functions:
        y = net.add_activation(y, function=function, name="apart")
    net.add_output("y", y)
    return net


def test_tensors_are_copied_only_where_the_backend_changes(mock):
    model = ann.Model(chain("abs", "relu", "square", "square", "abs", "relu"), ["Mock", "CpuRef"])
    assert model.run(np.float32([-2, 3]))[0].tolist() == [16, 81]
    assert mock.traffic == ["in", "out", "in", "out"]


def test_a_tensor_that_two_layers_read_crosses_once(mock):
    net = ann.Network()
    square = net.add_activation(net.add_input("x", (2,)), function="square")
    net.add_output("a", net.add_elementwise_binary(square, np.float32(1), operation="add"))
    net.add_output("b", net.add_elementwise_binary(square, np.float32(2), operation="mul"))
    net.add_output("c", net.add_activation(square, function="sqrt"))
    outputs = ann.Model(net, ["Mock", "CpuRef"]).run(np.float32([-2, 3]))
    assert [y.tolist() for y in outputs] == [[5, 10], [8, 18], [2, 3]]
    assert mock.traffic == ["in", "out", "out"]


def test_the_summary_gives_the_reason_for_a_fallback():
    _, _, first, second, *_ = ann.Model(chain("abs", "square"), ["Mock", "CpuRef"]).summary().splitlines()
    assert "MockWorkload" in first and "(not" not in first
    assert "CpuRef" in second and "(not Mock: square is too hard)" in second


def test_the_first_listed_backend_wins(mock):
    ann.Model(chain("abs"), ["CpuRef", "Mock"]).run(np.float32([1, 2]))
    assert mock.traffic == []


def test_without_a_fallback_all_refused_layers_are_listed():
    with pytest.raises(ann.UnsupportedError, match=r"(?s)square is too hard.*sqrt is too hard"):
        ann.Model(chain("square", "abs", "sqrt"), ["Mock"])


def test_an_unavailable_backend_is_skipped_with_a_warning_or_refused(mock):
    mock.status = ann.backends.Status(False, "plug it in")
    with pytest.warns(RuntimeWarning, match="Mock is not available: plug it in"):
        model = ann.Model(chain("abs"), ["Mock", "CpuRef"])
    assert "(not Mock: plug it in)" in model.summary()
    with pytest.raises(ann.BackendError, match="plug it in"):
        ann.Model(chain("abs"), ["Mock"])


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"backends": []}, "at least one"),
        ({"backends": 3}, "backends: expected"),
        ({"backends": ["Npu"]}, "unknown backend 'Npu'"),
        ({"backend_options": {"Npu": {}}}, "unknown backend 'Npu'"),
        ({"backend_options": {"CpuRef": {"speed": 11}}}, "no option 'speed'"),
        ({"threads": 0}, "threads"),
        ({"threads": 1.5}, "threads"),
    ],
)
def test_wrong_options_are_refused(options, problem):
    with pytest.raises(ann.ArmnnError, match=problem):
        ann.Model(chain("abs"), **{"backends": ["CpuRef"], **options})
