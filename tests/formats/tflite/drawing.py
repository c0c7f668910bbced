"""Seeded random choices for one-operator models, and the table of the functions that make them."""

from typing import NamedTuple

import numpy as np

from tests.formats.tflite.building import Tensor, constant

#: Types that start with q are quantised.
FLOAT = ("float32",)
BYTES = ("qint8", "quint8")
REAL8 = (*FLOAT, *BYTES)
REAL = (*REAL8, "qint16")
SIGNED = (*FLOAT, "qint8", "qint16")
PLAIN = (*FLOAT, "int32", "int64")
MOVABLE = (*REAL, "int32", "int64")


class Case(NamedTuple):
    kind: str
    make: object
    types: tuple
    #: How many steps a quantised result may differ by; for 16 bits, ``steps16``.
    steps: int
    steps16: int


CASES = []


def case(kinds, types, steps=0, steps16=None):
    """Register ``make(draw, kind) -> Op`` for each of the operators ``kinds``."""

    def register(make):
        wide = steps if steps16 is None else steps16
        CASES.extend(Case(kind, make, types, steps, wide) for kind in kinds.split())
        return make

    return register


class Draw:
    def __init__(self, seed, type_name):
        self.rng, self.type = np.random.default_rng(seed), type_name
        self.is_quantized = type_name.startswith("q")
        self.dtype = type_name.removeprefix("q")

    def int(self, lowest, highest):
        return int(self.rng.integers(lowest, highest + 1))

    def flag(self):
        return bool(self.int(0, 1))

    def choice(self, *options):
        return options[self.int(0, len(options) - 1)]

    def shape(self, lowest_rank=1, highest_rank=4, least=1):
        return tuple(self.int(least, 5) for _ in range(self.int(lowest_rank, highest_rank)))

    def axis(self, rank):
        return self.int(-rank, rank - 1)

    def activation(self):
        """NONE, RELU, RELU_N1_TO_1 or RELU6."""
        return self.int(0, 3)

    def output(self, reach=4.0):
        """A tensor without a value whose quantisation, if it has one, covers about ±reach."""
        if not self.is_quantized:
            return Tensor(self.dtype)
        highest = 32767 if self.dtype == "int16" else 127
        zero_point = 0 if self.dtype == "int16" else self.int(-20, 20) + 128 * (self.dtype == "uint8")
        scale = float(np.float32(reach * self.rng.uniform(0.9, 1.3) / highest))
        return Tensor(self.dtype, scale=scale, zero_point=zero_point)

    def input(self, shape, lowest=-4.0, highest=4.0, *, like=None, fed=True):
        like = like or self.output(max(-lowest, highest))
        real = self.rng.uniform(lowest, highest, shape)
        if like.dtype == "bool":
            value = real > 0
        elif like.scale is not None:
            limits = np.iinfo(like.dtype)
            value = np.clip(np.rint(real / like.scale) + like.zero_point, limits.min, limits.max)
        else:
            value = real if like.dtype.startswith("float") else np.rint(real * 5)
        return constant(value, like.dtype, fed=fed, scale=like.scale, zero_point=like.zero_point)

    def broadcasting_shapes(self):
        shape = self.shape()
        other = tuple(self.choice(1, size, size) for size in shape[self.int(0, len(shape)) :])
        return (shape, other) if self.flag() else (other, shape)
