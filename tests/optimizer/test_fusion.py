import numpy as np
import pytest

import armnn_py as ann

pytestmark = pytest.mark.usefixtures("mock")

X = np.float32([-2, 3])


def fused(net, **options):
    """Give the names of each step's layers, and the outputs for X."""
    optimized = ann.optimize(net, ["Mock", "CpuRef"], **options)
    groups = [" ".join(layer.name for layer in step.layers) for step in optimized.steps]
    return groups, [y.tolist() for y in ann.Runtime().load(optimized).run(X)]


def start():
    net = ann.Network()
    x = net.add_input("x", (2,))
    return net, x, net.add_activation(x, function="abs", name="head")


def test_a_chain_is_one_step_unless_the_passes_are_off():
    net, x, head = start()
    total = net.add_elementwise_binary(head, x, operation="add", name="add")
    net.add_output("y", net.add_activation(total, function="relu", name="relu"))
    assert fused(net) == (["head add relu"], [[0, 6]])
    assert fused(net, passes=False) == (["head", "add", "relu"], [[0, 6]])


def test_branches_that_join_again_are_one_step():
    net, _, head = start()
    gate = net.add_elementwise_binary(head, np.float32(1), operation="add", name="gate")
    net.add_output("y", net.add_elementwise_binary(head, gate, operation="mul", name="mul"))
    assert fused(net) == (["head gate mul"], [[6, 12]])


def test_a_tensor_that_is_an_output_is_stored():
    net, _, head = start()
    net.add_output("y", net.add_elementwise_binary(head, head, operation="mul", name="mul"))
    net.add_output("head", head)
    assert fused(net) == (["head", "mul"], [[4, 9], [2, 3]])


def test_a_step_waits_for_the_other_operands_of_its_tail():
    net, x, head = start()
    late = net.add_activation(x, function="square", name="late")
    net.add_output("y", net.add_elementwise_binary(head, late, operation="add", name="add"))
    assert fused(net) == (["late", "head add"], [[6, 12]])


def test_a_detour_through_another_step_is_not_fused_across():
    net, _, head = start()
    detour = net.add_activation(head, function="square", name="detour")
    net.add_output("y", net.add_elementwise_binary(head, detour, operation="add", name="add"))
    assert fused(net) == (["head", "detour", "add"], [[6, 12]])


def test_a_follower_that_broadcasts_the_result_stays_apart():
    net, _, head = start()
    net.add_output("y", net.add_elementwise_binary(head, np.float32([[1], [2]]), operation="mul", name="mul"))
    assert fused(net) == (["head", "mul"], [[[2, 3], [4, 6]]])


def test_the_backend_decides():
    net, _, head = start()
    net.add_output("y", net.add_activation(head, function="relu", name="apart"))
    assert fused(net) == (["head", "apart"], [[2, 3]])


def test_a_long_chain_is_cut_into_steps():
    net, x, y = start()
    for _ in range(40):
        y = net.add_elementwise_binary(y, x, operation="add", name="add")
    net.add_output("y", y)
    groups, outputs = fused(net)
    assert 1 < len(groups) < 10 and outputs == [[-78, 123]]
