"""CpuAcc's memory: an arena for each call at a time, and constants that all calls and shapes share."""

from __future__ import annotations

import functools
from collections.abc import MutableMapping

import numpy as np

from armnn_py.backends.host_memory import HostMemoryManager, HostTensorHandle
from armnn_py.tensor import CACHE_LINE, ConstTensor, aligned_bytes


def _on_a_cache_line(array: np.ndarray) -> np.ndarray:
    """Give the array itself if kernels can read it at full speed, as they can packed weights; else a copy."""
    if array.flags.c_contiguous and array.ctypes.data % CACHE_LINE == 0:
        return array
    copy = aligned_bytes(array.nbytes).view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


class SharedConstant(HostTensorHandle):
    """A constant that is computed when a kernel first needs it, and then kept once for the runtime."""

    def __init__(self, tensor: ConstTensor, shared: MutableMapping[bytes, np.ndarray]) -> None:
        super().__init__(tensor.info)
        self.tensor, self._shared = tensor, shared

    @functools.cached_property
    def array(self) -> np.ndarray:
        assert self.tensor is not None
        array = self._shared.get(self.tensor.key)
        if array is None:
            array = self._shared[self.tensor.key] = _on_a_cache_line(self.tensor.array)
        return array


class CpuMemoryManager(HostMemoryManager):
    """One arena, beside the constants of a runtime."""

    def __init__(self, constants: MutableMapping[bytes, np.ndarray]) -> None:
        super().__init__()
        self._constants = constants

    def constant(self, tensor: ConstTensor) -> HostTensorHandle:
        return SharedConstant(tensor, self._constants)
