"""The bases of CpuRef's workloads."""

from __future__ import annotations

import abc
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from armnn_py.backends.workload import BaseWorkload, LayerT


class RefWorkload(BaseWorkload[LayerT]):
    """Define a layer's result in NumPy, on whole arrays of stored values."""

    #: Maps the input arrays, with ``None`` for an absent one, to the output array or a sequence of them.
    compute: Callable[..., Any]

    def evaluate(self, stored: Sequence[np.ndarray | None]) -> list[np.ndarray]:
        """Give the stored outputs for stored inputs."""
        with np.errstate(all="ignore"):  # NaN and infinity are results, not accidents
            results = self.compute(*self.decode(stored))
            return self.encode(results if self.layer.has_many_outputs else [results])

    def decode(self, stored: Sequence[np.ndarray | None]) -> Sequence[np.ndarray | None]:
        """Give what ``compute`` takes."""
        return stored

    def encode(self, results: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Give the stored form of what ``compute`` returned."""
        return [
            np.asarray(r).astype(s.info.dtype, copy=False)
            for r, s in zip(results, self.layer.outputs, strict=True)
        ]

    def execute(self) -> None:
        results = self.evaluate([handle.read() if handle else None for handle in self.inputs])
        for handle, result in zip(self.outputs, results, strict=True):
            assert result.shape == handle.info.shape, f"{self.layer}: {result.shape} is not {handle.info}"
            handle.write(result)


class RefRealWorkload(RefWorkload[LayerT], abc.ABC):
    """Define a layer's result on what its values mean: reals are widened to float64 and rounded on store."""

    def decode(self, stored: Sequence[np.ndarray | None]) -> Sequence[np.ndarray | None]:
        raise NotImplementedError

    def encode(self, results: Sequence[np.ndarray]) -> list[np.ndarray]:
        raise NotImplementedError
