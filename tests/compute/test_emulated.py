"""Every layer's kernels as they are made for other CPUs. `make test-arm` takes more seeds."""

import os

import numpy as np
import pytest

import armnn_py as ann
from tests.backends.test_agreement import COMPILED
from tests.compute.machines import is_emulated, load_for
from tests.random_layers import GENERATORS, assert_agrees

SEEDS = range(*map(int, os.environ.get("ARMNN_PY_TEST_SEEDS", "1").split(":")))


def check(machine, name, seed):
    network, inputs = GENERATORS[name](np.random.default_rng([seed, len(machine)]))
    got = load_for(machine, ann.optimize(network, ["CpuAcc"], passes=False), guard_pages="end").run(*inputs)
    want = ann.Runtime().load(ann.optimize(network, ["CpuRef"], passes=False)).run(*inputs)
    assert_agrees(got, want, network)


@pytest.mark.skipif(not is_emulated("neon"), reason="this CPU runs Arm code itself")
@pytest.mark.parametrize("name", COMPILED)
def test_layer_agrees_with_the_reference_on_arm(name):
    for seed in SEEDS:
        check(("neon", "neon-dotprod")[(seed + len(name)) % 2], name, seed)


@pytest.mark.parametrize("name", COMPILED)
def test_layer_agrees_with_the_reference_in_the_widest_vectors(name):
    for seed in SEEDS:
        check("avx512-vnni", name, seed)
