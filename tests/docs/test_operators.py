"""The site's lists of the layers that TFLite's operators become, against what real models turn into."""

from pathlib import Path

import pytest

import armnn_py as ann
from tests.formats.tflite import cases_elementwise, cases_images, cases_shapes  # noqa: F401
from tests.formats.tflite.building import build, feeds
from tests.formats.tflite.drawing import CASES, Draw


@pytest.fixture(scope="module")
def operators():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).resolve().parents[2] / "docs" / "_ext")
        return pytest.importorskip("armnn_site.operators")


def test_operators_that_share_a_converter_are_told_apart(operators):
    table = operators.from_tflite()
    kinds = {name: {layer.kind for layer in row.becomes | row.uses} for name, row in table.items()}
    assert (kinds["SUM"], kinds["MEAN"]) == ({"Reduce"}, {"Mean"})
    assert kinds["SPACE_TO_BATCH_ND"] == {"SpaceToBatchNd", "Reshape"}
    assert table["CONV_2D"].becomes == {ann.layers.Convolution2dLayer}
    assert table["DEQUANTIZE"].becomes == {ann.layers.DequantizeLayer}


def test_real_models_turn_into_the_listed_layers(operators):
    table, seen = operators.from_tflite(), {}
    for case in CASES:
        for seed, type_name in enumerate(case.types * 2):
            op = case.make(Draw(seed, type_name), case.kind)
            if "fusedActivationFunction" in op.options:
                op.options["fusedActivationFunction"] = 0
            network = ann.read_network(build(op))
            values = {layer.name: x.value for layer, x in zip(network.input_layers, feeds(op), strict=True)}
            seen.setdefault(case.kind, set()).update(operators.layers_in(network, values))
    for kind, layers in seen.items():
        listed = table[kind]
        assert layers <= {*listed.becomes, *listed.uses, ann.layers.ReinterpretLayer}, kind
        assert not listed.becomes or layers & listed.becomes, kind
