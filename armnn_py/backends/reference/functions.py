"""Mathematical functions that NumPy lacks, in float64."""

from __future__ import annotations

import math

import numpy as np

_ERF_KNOTS_PER_UNIT = 64
_ERF_SATURATES_AT = 6  # 1 - erf(6) is below float64's precision
_ERF_AT_KNOTS = np.array(
    [math.erf(i / _ERF_KNOTS_PER_UNIT) for i in range(_ERF_SATURATES_AT * _ERF_KNOTS_PER_UNIT + 1)]
)
#: Three-point Gauss-Legendre quadrature on [0, 1], as (position, weight).
_QUADRATURE = ((0.5 - math.sqrt(0.15), 5 / 18), (0.5, 8 / 18), (0.5 + math.sqrt(0.15), 5 / 18))


def erf(x: np.ndarray) -> np.ndarray:
    """Give the error function to 1e-15: its value at the nearest knot, plus the integral from there."""
    size = np.minimum(np.abs(x), _ERF_SATURATES_AT)
    knot = np.rint(np.nan_to_num(size) * _ERF_KNOTS_PER_UNIT).astype(np.intp)
    start = knot / _ERF_KNOTS_PER_UNIT
    width = size - start
    mean = sum(weight * np.exp(-np.square(start + position * width)) for position, weight in _QUADRATURE)
    return np.copysign(_ERF_AT_KNOTS[knot] + 2 / math.sqrt(math.pi) * width * mean, x)


def sigmoid(x: np.ndarray) -> np.ndarray:
    """Give the logistic function."""
    return 1 / (1 + np.exp(-x))
