"""Layers that combine the elements along axes."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from armnn_py.backends.reference.workload import RefRealWorkload, RefWorkload
from armnn_py.layers import ArgMinMaxLayer, MeanLayer, ReduceLayer


def _extremes(dtype: np.dtype[Any]) -> tuple[Any, Any]:
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    return (-np.inf, np.inf) if dtype.kind == "f" else (False, True)


class RefMeanWorkload(RefRealWorkload[MeanLayer]):
    """Define the result of :class:`~armnn_py.layers.MeanLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        axes, keep = self.layer.axes, self.layer.descriptor.keep_dims
        count = math.prod(x.shape[axis] for axis in axes)
        if x.dtype.kind == "f":
            return x.sum(axes, keepdims=keep) / count
        total = x.sum(axes, np.int64, keepdims=keep)
        return (total - np.fmod(total, count)) // count


class RefReduceWorkload(RefRealWorkload[ReduceLayer]):
    """Define the result of :class:`~armnn_py.layers.ReduceLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        d, (lowest, highest) = self.layer.descriptor, _extremes(x.dtype)
        operations: dict[str, tuple[np.ufunc, Any]] = {
            "sum": (np.add, 0),
            "prod": (np.multiply, 1),
            "max": (np.maximum, lowest),
            "min": (np.minimum, highest),
        }
        combine, initial = operations[d.operation]
        return combine.reduce(x, self.layer.axes, x.dtype, keepdims=d.keep_dims, initial=initial)


class RefArgMinMaxWorkload(RefWorkload[ArgMinMaxLayer]):
    """Define the result of :class:`~armnn_py.layers.ArgMinMaxLayer`."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        d = self.layer.descriptor
        first = (
            np.argmax if d.function == "max" else np.argmin
        )  # scales are positive, so stored values keep the order
        if d.last_index:
            return x.shape[d.axis] - 1 - first(np.flip(x, d.axis), d.axis)
        return first(x, d.axis)
