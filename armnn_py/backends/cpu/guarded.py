"""A test mode in which a kernel that strays outside a tensor crashes at once, instead of going unnoticed."""

from __future__ import annotations

import ctypes
import mmap

import numpy as np

from armnn_py.backends.host_memory import HostMemoryManager, HostTensorHandle
from armnn_py.errors import BackendError
from armnn_py.limits import check
from armnn_py.tensor import ConstTensor, TensorInfo

_NO_ACCESS = 0
#: Integers start as large numbers, and floats as NaN, so that reading what was never written shows.
_POISON = 0x7F


def guarded_array(info: TensorInfo, side: str) -> np.ndarray:
    """Make an array between two forbidden pages. It meets the one at its ``start`` or its ``end``."""
    room = -(-info.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    try:
        block = np.frombuffer(mmap.mmap(-1, room + 2 * mmap.PAGESIZE, mmap.MAP_PRIVATE), np.uint8)
    except OSError as error:
        raise MemoryError(error.strerror) from None
    block[:] = 0xFF if info.data_type.is_float else _POISON
    for start in (0, mmap.PAGESIZE + room):
        if ctypes.CDLL(None).mprotect(ctypes.c_void_p(block.ctypes.data + start), mmap.PAGESIZE, _NO_ACCESS):
            raise BackendError("guard_pages: the system refuses to protect more pages")
    first = mmap.PAGESIZE + (room - info.nbytes if side == "end" else 0)
    return block[first : first + info.nbytes].view(info.dtype).reshape(info.shape)


class GuardedMemoryManager(HostMemoryManager):
    """Gives each tensor and constant guarded pages of its own. A caller's arrays never reach a kernel."""

    def __init__(self, side: str) -> None:
        super().__init__()
        self._side = side

    def constant(self, tensor: ConstTensor) -> HostTensorHandle:
        handle = super().constant(tensor)
        handle.array = guarded_array(tensor.info, self._side)
        handle.write(tensor.array)
        return handle

    def acquire(self) -> None:
        self.release()
        total = sum(handle.info.nbytes for handle in self.handles)
        check("working_bytes", total, "the working memory")
        for handle in self.handles:
            assert isinstance(handle, HostTensorHandle)
            handle.array = guarded_array(handle.info, self._side)
        self.nbytes = total
