"""Arrays that start on a cache line."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.errors import BackendError

CACHE_LINE = 64


def aligned_zeros(shape: Sequence[int], dtype: Any) -> np.ndarray:
    """Make an array that starts on a cache line, so that kernels can read it where it lies."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    block = np.zeros(size + CACHE_LINE, np.uint8)
    start = -block.ctypes.data % CACHE_LINE
    return block[start : start + size].view(dtype).reshape(shape)


def aligned_bytes(count: int) -> np.ndarray:
    """Give ``count`` zero bytes that start on a cache line."""
    try:
        return aligned_zeros((count,), np.uint8)
    except (MemoryError, ValueError):
        raise BackendError(f"cannot allocate {count:,} bytes for the network's tensors") from None
