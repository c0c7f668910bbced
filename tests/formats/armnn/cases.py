"""What the tests of single layers share."""

from typing import NamedTuple

import numpy as np

from tests.formats.armnn.building import alone, i32, stored, u8


class Case(NamedTuple):
    """A layer, with a tensor for each of its slots and the fields of its table that follow the base."""

    kind: str
    inputs: list
    outputs: list
    fields: tuple = ()

    def file(self):
        return alone(self.kind, [*map(stored, self.inputs)], [*map(stored, self.outputs)], *self.fields)


def case(kind, inputs, output, descriptor=None, *tensors):
    """Make the case of a layer that has one output."""
    return Case(kind, inputs, [output], () if descriptor is None else (descriptor, *tensors))


def words(*values):
    """Give fields of 32 bits."""
    return tuple(i32(values))


def codes(*values):
    """Give flags, or members of enumerations."""
    return tuple(u8(values))


def reals(*values):
    return tuple(np.float32(values))
