"""Inputs whose values decide a shape or a scale, so that code holds for those values alone."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np

from armnn_py.calling.runnable import Arrays
from armnn_py.tensor import MAX_RANK


def is_data(array: np.ndarray) -> bool:
    """Tell whether an input is larger than a shape. A smaller one is likely a setting, which recurs."""
    return array.size > MAX_RANK


def values_at(positions: Iterable[int], arrays: Arrays) -> dict[int, bytes]:
    """Note the values of some inputs."""
    return {position: arrays[position].tobytes() for position in positions}


def have_values(arrays: Arrays, values: Mapping[int, bytes]) -> bool:
    """Tell whether inputs have the values that were noted."""
    return not values or all(arrays[position].tobytes() == value for position, value in values.items())
