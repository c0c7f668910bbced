"""Recognises GELU and hard-swish spelt out in small layers. Each is x times a function of x."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from armnn_py.graph import Network, OutputSlot
from armnn_py.layers import ActivationLayer, ElementwiseBinaryLayer
from armnn_py.optimizer.passes.matching import function_of, is_float32, scalar, split_scalar

_DEEPEST = 6
# Exporters print constants such as 1/6 with as few as six digits.
_TOLERANCE = 3e-6
_TANH_SLOPE = math.sqrt(2 / math.pi)


class _Gate(NamedTuple):
    """The activation ``x · (offset + slope · f(p(x)))``; ``p`` has its coefficients from the constant up."""

    activation: str
    offset: float
    slope: float
    polynomial: tuple[float, ...]


_GATES = {
    "erf": _Gate("gelu", 0.5, 0.5, (0, math.sqrt(0.5))),
    "tanh": _Gate("gelu_tanh", 0.5, 0.5, (0, _TANH_SLOPE, 0, 0.044715 * _TANH_SLOPE)),
    "bounded_relu": _Gate("hard_swish", 0, 1 / 6, (3, 1)),
    "hard_sigmoid": _Gate("hard_swish", 0, 1, (0, 1)),
}
#: The ``a`` and ``b`` that an activation must have to serve as ``f``.
_PARAMETERS = {"tanh": (1, 1), "bounded_relu": (6, 0), "hard_sigmoid": (1 / 6, 0.5)}


def recognise_gated_activation(network: Network, layer: ElementwiseBinaryLayer) -> OutputSlot | None:
    """Replace the product with one activation, however its factors and constants are grouped."""
    if layer.descriptor.operation not in ("mul", "div"):
        return None
    coefficient, factors = _factors(layer.output, _DEEPEST, is_root=True)
    if len(factors) != 2:
        return None
    for x, gate in (factors, factors[::-1]):
        if x.info == layer.output.info and (activation := _activation(x, gate, coefficient)):
            return network.add_activation(x, function=activation)
    return None


def _factors(y: OutputSlot, depth: int, is_root: bool = False) -> tuple[float, list[OutputSlot]]:
    """Write a tensor as a number times a list of tensors."""
    layer, function = y.layer, function_of(y.layer)
    if function not in ("mul", "div") or not depth or not (is_root or y.connection_count == 1):
        return 1.0, [y]
    if not is_float32(layer):
        return 1.0, [y]
    if operands := split_scalar(layer):
        x, value = operands
        if function == "mul" or (x is layer.inputs[0] and value):
            coefficient, factors = _factors(x, depth - 1)
            return (coefficient * value if function == "mul" else coefficient / value), factors
    if function == "div":
        return 1.0, [y]
    (a, left), (b, right) = (_factors(source, depth - 1) for source in layer.inputs)
    return a * b, left + right


def _activation(x: OutputSlot, y: OutputSlot, coefficient: float) -> str | None:
    """Name the activation that ``coefficient · x · y`` is, if any."""
    offset = 0.0
    if function_of(y.layer) == "add" and is_float32(y.layer) and (operands := split_scalar(y.layer)):
        y, offset = operands
    slope, (y, *others) = _factors(y, _DEEPEST)
    layer, function = y.layer, function_of(y.layer)
    if others or function not in _GATES or not is_float32(layer):
        return None
    if isinstance(layer, ActivationLayer) and not _close((layer.a, layer.b), _PARAMETERS[function]):
        return None
    gate, polynomial = _GATES[function], _polynomial(layer.inputs[0], x, _DEEPEST)
    if polynomial is None or not _close(polynomial, gate.polynomial):
        return None
    is_match = _close((coefficient * offset, coefficient * slope), (gate.offset, gate.slope))
    return gate.activation if is_match else None


def _polynomial(y: OutputSlot, x: OutputSlot, depth: int) -> list[float] | None:
    """Give the coefficients of ``y`` as a polynomial in ``x``, from the constant term up."""
    if y is x:
        return [0.0, 1.0]
    if (value := scalar(y)) is not None:
        return [value]
    function = function_of(y.layer)
    if not depth or function not in ("add", "mul", "div", "power", "square") or not is_float32(y.layer):
        return None
    a = _polynomial(y.layer.inputs[0], x, depth - 1)
    b = a if function == "square" else _polynomial(y.layer.inputs[1], x, depth - 1)
    if a is None or b is None:
        return None
    if function == "add":
        return [p + q for p, q in zip_longest(a, b, fillvalue=0.0)]
    if function == "div":
        return [p / b[0] for p in a] if len(b) == 1 and b[0] else None
    if function == "power":
        return np.convolve(np.convolve(a, a), a).tolist() if b == [3] else None
    return np.convolve(a, b).tolist()


def _close(found: Sequence[float], wanted: Sequence[float]) -> bool:
    return all(math.isclose(p, q, rel_tol=_TOLERANCE) for p, q in zip_longest(found, wanted, fillvalue=0.0))
