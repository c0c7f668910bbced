"""CpuAcc's memory: an arena for each call at a time, and constants that all calls and shapes share."""

from __future__ import annotations

import functools
from collections.abc import MutableMapping

import numpy as np

from armnn_py.backends.host_memory import HostMemoryManager, HostTensorHandle, aligned_bytes
from armnn_py.tensor import ConstTensor


class SharedConstant(HostTensorHandle):
    """A constant that is computed when a kernel first needs its address, and then kept once for the runtime."""

    def __init__(self, tensor: ConstTensor, shared: MutableMapping[bytes, np.ndarray]) -> None:
        super().__init__(tensor.info)
        self.tensor, self._shared = tensor, shared

    @functools.cached_property
    def array(self) -> np.ndarray:
        assert self.tensor is not None
        array = self._shared.get(self.tensor.key)
        if array is None:
            array = aligned_bytes(self.info.nbytes).view(self.info.dtype).reshape(self.info.shape)
            array[...] = self.tensor.array
            self._shared[self.tensor.key] = array
        return array


class CpuMemoryManager(HostMemoryManager):
    """One arena, beside the constants of a runtime."""

    def __init__(self, constants: MutableMapping[bytes, np.ndarray]) -> None:
        super().__init__()
        self._constants = constants

    def constant(self, tensor: ConstTensor) -> HostTensorHandle:
        return SharedConstant(tensor, self._constants)
