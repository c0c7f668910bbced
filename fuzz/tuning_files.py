"""Mutants of a tuning file. One that is accepted must leave the results as they were."""

import functools
import json
import tempfile
from pathlib import Path

import numpy as np

import armnn_py as ann
from armnn_py.backends.opencl.tuner import layer_key
from armnn_py.backends.opencl.tuning_file import FORMAT, VERSION
from fuzz import mutation

_IMAGE = np.arange(5 * 5 * 3, dtype="f4").reshape(1, 5, 5, 3)


def _network():
    net = ann.Network()
    net.add_output("y", net.add_convolution2d(net.add_input("x", _IMAGE.shape), np.ones((5, 2, 2, 3), "f4")))
    return net


@functools.cache
def _original():
    (step,) = ann.optimize(_network(), ["GpuAcc"]).steps
    device = f"{ann.backends.opencl.ClContextControl().device_name}, gpu shape"
    choices = {layer_key(step.layers): {"rows": 2, "vectors": 1, "group_size": 64, "level": 1}}
    return json.dumps({"format": FORMAT, "version": VERSION, "devices": {device: choices}})


def mutant(rng):
    document = json.loads(_original())
    for _ in mutation.turns(rng):
        mutation.tree(rng, document, is_json=True)
    return json.dumps(document).encode()


def run(data):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "tuning.json")).write_bytes(data)
        options = {"GpuAcc": {"shape": "gpu", "tuning_file": path}}
        (y,) = ann.Model(_network(), ["GpuAcc"], backend_options=options).run(_IMAGE)
    windows = np.lib.stride_tricks.sliding_window_view(_IMAGE.sum(-1), (2, 2), (1, 2))
    np.testing.assert_array_equal(y, np.repeat(windows.sum((-1, -2))[..., None], 5, -1))
