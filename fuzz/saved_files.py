"""Mutants of saved networks, with a right checksum. They reach each field of each layer directly."""

import functools

import numpy as np

import armnn_py as ann
from armnn_py.formats.saved import container, serialize
from fuzz import mutation
from tests.formats.saved.sample import sample
from tests.random_layers import GENERATORS

_VARIANTS = 8


@functools.cache
def _original(name, variant, is_fed):
    net = sample() if name == "sample" else GENERATORS[name](np.random.default_rng(variant))[0]
    return serialize(_without_constants(net) if is_fed else net)


def _without_constants(source):
    """Copy a one-layer network with inputs for its constants, so that no data pins their shapes."""
    net, layer = ann.Network(), source.output_layers[0].inputs[0].layer
    inputs = [
        x and net.add_input(f"x{i}", x.shape, x.info.dtype, x.info.quantization)
        for i, x in enumerate(layer.sources)
    ]
    for index, slot in enumerate(net.add_like(layer, inputs).outputs):
        net.add_output(f"y{index}", slot)
    return net


def mutant(rng):
    name = "sample" if rng.random() < 0.05 else rng.choice(list(GENERATORS))
    is_fed = name != "sample" and rng.random() < 0.4
    header, data = container.unpack(_original(name, rng.randrange(_VARIANTS), is_fed))
    fields = [layer["fields"] for layer in header["layers"][-1:]]
    shapes = [each["info"]["shape"] for each in header["inputs"]]
    parts = [header, header["inputs"], header["layers"], *fields * 3]
    for _ in mutation.turns(rng):
        if is_fed:
            mutation.together(rng, [*shapes, *fields])
        else:
            mutation.tree(rng, rng.choice(parts), is_json=True)
    blocks = container.Blocks()
    blocks.add(data)
    return container.pack(header, blocks)
