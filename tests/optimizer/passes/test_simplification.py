import numpy as np
import pytest

import armnn_py as ann
from armnn_py import Quantization

SPECIAL = np.float32([np.nan, np.inf, -np.inf, -0.0, 0.0, -3, 0.5, 41])


def test_shapes_and_layers_on_constants_fold(net):
    x = net.input(2, 3)
    total = net.add_elementwise_binary(net.add_shape(x), net.add_rank(x), operation="add")
    assert net.rewritten(total, net.relu(net.add_fill(shape=(1,), value=7))) == "Constant Constant"
    assert [y.tolist() for y in net.results] == [[4, 5], [7]]


@pytest.mark.parametrize(
    "identity",
    [
        lambda net, x: net.add_reshape(net.add_reshape(x, shape=(6,)), shape=(2, 3)),
        lambda net, x: net.add_transpose(x, axes=(0, -1)),
        lambda net, x: net.add_permute(net.add_transpose(x, axes=(1, 0)), mappings=(1, 0)),
        lambda net, x: net.add_cast(x, dtype="float32"),
        lambda net, x: net.add_slice(x, begin=(0, 0), size=(2, 3)),
        lambda net, x: net.add_strided_slice(x, begin=(None,), end=(99,)),
        lambda net, x: net.add_splitter(x, origins=[(0, 0)], sizes=[(2, 3)])[0],
        lambda net, x: net.add_pad(x, padding=((0, 0), (0, 0))),
        lambda net, x: net.add_concat(x, axis=0),
        lambda net, x: net.add_reshape(net.add_stack(x), shape=(2, 3)),
        lambda net, x: net.add_tile(x, multiples=(1, 1)),
        lambda net, x: net.add_broadcast_to(x, shape=(2, 3)),
        lambda net, x: net.binary(1, "mul", x),
        lambda net, x: net.binary(x, "div", 1),
        lambda net, x: net.binary(x, "sub", 0),
        lambda net, x: net.binary(x, "add", -0.0),
        lambda net, x: net.add_activation(x, function="bounded_relu", a=np.inf, b=-np.inf),
    ],
)
def test_identities_vanish(net, identity):
    assert net.rewritten(identity(net, net.input(2, 3))) == ""


@pytest.mark.parametrize(
    ("lookalike", "remaining"),
    [
        (lambda net, x: net.add_strided_slice(x, begin=(None,), end=(None,), stride=(-1,)), "StridedSlice"),
        (lambda net, x: net.add_transpose(x, axes=(1, 0)), "Transpose"),
        (lambda net, x: net.add_cast(net.add_cast(x, dtype="float16"), dtype="float32"), "Cast Cast"),
        (lambda net, x: net.binary(1, "div", x), "div"),
        (lambda net, x: net.binary(0, "sub", x), "sub"),
        (lambda net, x: net.binary(x, "add", 0), "add"),
        (lambda net, x: net.binary(x, "mul", np.ones((1, 1, 1), "f4")), "mul"),
        (lambda net, x: net.binary(x, "mul", 1, dtype="float16"), "mul"),
    ],
)
def test_what_only_looks_like_an_identity_stays(net, lookalike, remaining):
    assert net.rewritten(lookalike(net, net.input(3, 3))) == remaining


def test_a_lossless_round_trip_vanishes(net):
    x = net.input(4, dtype="int32")
    assert net.rewritten(net.add_cast(net.add_cast(x, dtype="int64"), dtype="int32")) == ""


def test_a_transpose_that_converts_keeps_its_rounding(net):
    x = net.given(np.float32([[0.4, 1.6], [2.5, 300]]))
    coarse = net.add_transpose(x, axes=(1, 0), dtype="uint8", quantization=Quantization(1))
    assert "Transpose" not in net.rewritten(net.add_transpose(coarse, axes=(1, 0), dtype="float32"))
    assert net.results[0].tolist() == [[0, 2], [2, 255]]


def test_a_transpose_of_unit_axes_is_a_reshape(net):
    assert net.rewritten(net.add_transpose(net.input(2, 1, 3), axes=(1, 0, 2))) == "Reshape"


def test_masks_become_a_plain_slice(net):
    x = net.given(np.arange(6, dtype="f4").reshape(2, 3))
    assert (
        net.rewritten(net.add_strided_slice(x, begin=(-1, 1), end=(0, 3), shrink_axis_mask=1))
        == "Slice Reshape"
    )
    assert net.results[0].tolist() == [4, 5]


@pytest.mark.parametrize(
    ("scale", "zero", "remaining"),
    [(6 / 255, 0, ""), (6 / 255, 1, "bounded_relu"), (6 / 254, 0, "bounded_relu")],
)
def test_a_clamp_that_the_range_implies_vanishes(net, scale, zero, remaining):
    x = net.given(np.arange(256, dtype="u1"), Quantization(scale, zero))
    assert net.rewritten(net.add_activation(x, function="bounded_relu")) == remaining


def test_equal_branches_are_computed_once(net):
    x = net.input(4)
    a, b, c = (net.unary("exp", net.binary(x, "mul", factor)) for factor in (3, 3, 5))
    assert net.rewritten(a, b, c) == "mul exp mul exp"


def test_siblings_that_differ_in_any_way_stay(net):
    x, other = net.input(2), net.input(2)
    pads = [net.add_pad(x, padding=[(1, 0)], value=value) for value in (0.0, -0.0)]
    casts = [net.add_cast(x, dtype=dtype) for dtype in ("int8", "int16")]
    differences = [net.binary(x, "sub", other), net.binary(other, "sub", x)]
    assert net.rewritten(*pads, *casts, *differences) == "Pad Pad Cast Cast sub sub"


@pytest.mark.parametrize(
    ("spelling", "remaining"),
    [
        (lambda net, x: net.binary(0, "maximum", x), "relu"),
        (lambda net, x: net.binary(net.binary(x, "maximum", -1), "minimum", 6), "bounded_relu"),
        (lambda net, x: net.binary(net.binary(x, "maximum", 2), "minimum", 1), "bounded_relu bounded_relu"),
        (lambda net, x: net.binary(x, "maximum", np.nan), "maximum"),
        (lambda net, x: net.binary(x, "power", 2), "square"),
        (lambda net, x: net.binary(2, "power", x), "power"),
        (lambda net, x: net.binary(x, "div", -8), "mul"),
        (lambda net, x: net.binary(x, "div", 0), "div"),
        (lambda net, x: net.unary("floor", net.binary(x, "div", 41)), "div floor"),
    ],
)
def test_cheaper_arithmetic_is_exact(net, spelling, remaining):
    assert net.rewritten(spelling(net, net.given(SPECIAL)), tolerance=0) == remaining


def test_the_given_network_is_left_as_it_is(net):
    net.add_output("y", net.nchw_convolution(net.input(1, 2, 3, 3)))
    before = [(layer, layer.inputs, layer.descriptor) for layer in net.layers]
    ann.optimize(net, ["CpuRef"])
    assert [(layer, layer.inputs, layer.descriptor) for layer in net.layers] == before


def test_slices_merge(net):
    outer = net.add_slice(net.given(np.arange(9, dtype="f4")), begin=(2,), size=(6,))
    assert net.rewritten(net.add_slice(outer, begin=(3,), size=(2,))) == "Slice"
    assert net.results[0].tolist() == [5, 6]


def test_a_broadcast_sinks_until_a_layer_does_it_anyway(net):
    mask = net.relu(net.add_broadcast_to(net.input(3), shape=(2, 3)))
    assert net.rewritten(net.binary(mask, "add", net.input(2, 1))) == "relu add"
    assert net.remaining[0].output.shape == (3,)
    assert net.rewritten(mask) == "relu add BroadcastTo"


def test_requantising_int32_keeps_its_rounding_to_float32(net):
    x = net.given(np.int32([2**24 + 1]), Quantization(1))
    assert net.rewritten(net.add_quantize(x, quantization=Quantization(1))) == "Quantize"
    assert net.results[0].tolist() == [2**24]
