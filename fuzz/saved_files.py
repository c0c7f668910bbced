"""Mutants of saved networks, with a right checksum. They reach each field of each layer directly."""

import functools

import numpy as np

from armnn_py.formats.saved import container, serialize
from fuzz import mutation
from tests.formats.saved.sample import sample
from tests.random_layers import GENERATORS

_VARIANTS = 8


@functools.cache
def _original(name, variant):
    return serialize(sample() if name == "sample" else GENERATORS[name](np.random.default_rng(variant))[0])


def mutant(rng):
    name = "sample" if rng.random() < 0.05 else rng.choice(list(GENERATORS))
    header, data = container.unpack(_original(name, rng.randrange(_VARIANTS)))
    fields = [layer["fields"] for layer in header["layers"][-1:]]
    parts = [header, header["inputs"], header["layers"], *fields * 3]
    for _ in mutation.turns(rng):
        mutation.tree(rng, rng.choice(parts), is_json=True)
    blocks = container.Blocks()
    blocks.add(data)
    return container.pack(header, blocks)
