import math

import numpy as np
import pytest


def erf_gate(net, x, root=2**0.5):
    return net.binary(net.unary("erf", net.binary(x, "div", root)), "add", 1)


def tanh_gate(net, x, cube):
    inner = net.binary(math.sqrt(2 / math.pi), "mul", net.binary(x, "add", net.binary(cube, "mul", 0.044715)))
    return net.binary(1, "add", net.add_activation(inner, function="tanh"))


def relu6_gate(net, x, top=6):
    return net.add_activation(net.binary(x, "add", 3), function="bounded_relu", a=top)


GROUPINGS = [
    lambda net, x, gate, divisor: net.binary(net.binary(x, "mul", gate), "div", divisor),
    lambda net, x, gate, divisor: net.binary(net.binary(1 / divisor, "mul", x), "mul", gate),
    lambda net, x, gate, divisor: net.binary(net.binary(gate, "div", divisor), "mul", x),
]


@pytest.mark.parametrize("grouping", GROUPINGS)
@pytest.mark.parametrize(
    ("gate", "divisor", "activation"),
    [
        (erf_gate, 2, "gelu"),
        (lambda net, x: tanh_gate(net, x, net.binary(x, "power", 3)), 2, "gelu_tanh"),
        (lambda net, x: tanh_gate(net, x, net.binary(x, "mul", net.binary(x, "mul", x))), 2, "gelu_tanh"),
        (relu6_gate, 6, "hard_swish"),
        (lambda net, x: net.add_activation(x, function="hard_sigmoid", a=1 / 6), 1, "hard_swish"),
    ],
)
def test_gated_activations_are_recognised(net, grouping, gate, divisor, activation):
    x = net.given(np.linspace(-5, 5, 41, dtype="f4"))
    assert net.rewritten(grouping(net, x, gate(net, x), divisor), tolerance=1e-6) == activation


@pytest.mark.parametrize(
    ("gate", "divisor"),
    [
        (erf_gate, 2.001),
        (lambda net, x: erf_gate(net, x, root=1.414), 2),
        (lambda net, x: erf_gate(net, net.input(41)), 2),
        (lambda net, x: tanh_gate(net, x, net.binary(x, "power", 2)), 2),
        (lambda net, x: relu6_gate(net, x, top=7), 6),
        (lambda net, x: net.add_activation(x, function="hard_sigmoid"), 1),
    ],
)
def test_near_misses_stay(net, gate, divisor):
    x = net.given(np.linspace(-5, 5, 41, dtype="f4"))
    assert "mul" in net.rewritten(GROUPINGS[0](net, x, gate(net, x), divisor))


def mean(net, x, axes=(-1,), keep_dims=True):
    return net.add_mean(x, axes=axes, keep_dims=keep_dims)


@pytest.mark.parametrize("centred", [True, False])
@pytest.mark.parametrize(
    "divide",
    [
        lambda net, d, v: net.binary(d, "div", net.unary("sqrt", v)),
        lambda net, d, v: net.binary(net.unary("rsqrt", v), "mul", d),
        lambda net, d, v: net.binary(d, "mul", net.binary(1, "div", net.unary("sqrt", v))),
        lambda net, d, v: net.binary(d, "mul", net.unary("reciprocal", net.unary("sqrt", v))),
    ],
)
def test_layer_norm_is_recognised_with_its_scale_and_shift(net, centred, divide):
    x = net.given(np.float32([[1, 7], [-7, -1]]))
    d = net.binary(x, "sub", mean(net, x)) if centred else x
    y = divide(net, d, net.binary(mean(net, net.binary(d, "power", 2)), "add", 1e-12))
    assert (
        net.rewritten(net.binary(net.binary(y, "mul", np.float32([5, 10])), "add", 1)) == "LayerNormalization"
    )
    np.testing.assert_allclose(net.results[0], [[-4, 11], [-4, 11]] if centred else [[2, 15], [-6, -1]], 1e-6)


@pytest.mark.parametrize(
    ("centre", "spread", "remaining"),
    [
        ({"axes": (0,)}, {}, "Mean sub LayerNormalization"),
        ({"keep_dims": False}, {}, "Mean sub LayerNormalization"),
        ({}, {"keep_dims": False}, "Mean sub mul Mean add sqrt div"),
    ],
)
def test_means_over_other_elements_are_not_layer_norm(net, centre, spread, remaining):
    x = net.input(3, 3)
    d = net.binary(x, "sub", mean(net, x, **centre))
    root = net.unary("sqrt", net.binary(mean(net, net.binary(d, "mul", d), **spread), "add", 1e-5))
    assert net.rewritten(net.binary(d, "div", root)) == remaining


@pytest.mark.parametrize("has_gamma", [True, False])
@pytest.mark.parametrize("centre_axis", [1, 0])
def test_the_layer_norm_of_keras_is_recognised(net, has_gamma, centre_axis):
    x = net.input(3, 4)
    centre = mean(net, x, axes=(centre_axis,))
    k = net.unary("rsqrt", net.binary(mean(net, net.binary(x, "squared_difference", centre)), "add", 1e-3))
    k = net.binary(k, "mul", net.random(4)) if has_gamma else k
    shift = net.binary(net.random(4), "sub", net.binary(centre, "mul", k))
    remaining = net.rewritten(net.binary(net.binary(x, "mul", k), "add", shift))
    assert (remaining == "LayerNormalization") == (centre_axis == 1)
