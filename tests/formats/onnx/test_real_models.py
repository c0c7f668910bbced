"""Exported models with named dimensions, at other sizes than the recorded one."""

import numpy as np
import onnx
import pytest

from tests.formats.onnx.building import floats, load, peer
from tests.shared import SHARED, needs_shared


@needs_shared
@pytest.mark.parametrize(
    ("name", "shapes"),
    [
        ("yunet_dynamic", [[(2, 3, 32, 64)], [(1, 3, 96, 32)]]),
        ("silero_vad_lstm", [[(steps, 576), (1, 1, 128), (1, 1, 128)] for steps in (1, 5)]),
    ],
)
def test_one_loaded_model_takes_any_size(backend, name, shapes):
    proto = onnx.load(SHARED / "models" / f"{name}.onnx")
    model, session = load(proto, backend), peer(proto)
    for call in shapes:
        feeds = {key: floats(*shape) / 4 for key, shape in zip(model.inputs, call, strict=True)}
        for got, want in zip(model.run(feeds), session.run(None, feeds), strict=True):
            np.testing.assert_allclose(got, want, rtol=0, atol=2e-4 * max(abs(want).max(), 1), strict=True)
