"""Where a backend keeps tensors, and for how long."""

from __future__ import annotations

import abc
from collections.abc import Sequence

import numpy as np

from armnn_py.tensor import ConstTensor, TensorInfo


class TensorHandle(abc.ABC):
    """A tensor in a backend's memory. It has storage between its manager's ``acquire`` and ``release``.

    Examples
    --------
    >>> memory = ann.backends.reference.RefMemoryManager()
    >>> handle = memory.allocate(ann.TensorInfo((2,), "int8"))
    >>> memory.acquire()
    >>> handle.write(np.int8([1, 2]))
    >>> handle.read()
    array([1, 2], dtype=int8)
    """

    armnn_name = "ITensorHandle"

    #: The constant that the handle holds, if it is one.
    tensor: ConstTensor | None = None

    def __init__(self, info: TensorInfo, parent: TensorHandle | None = None) -> None:
        #: The description of the tensor.
        self.info = info
        #: The handle that owns the bytes, if this one is a view of them.
        self.parent: TensorHandle | None = parent and (parent.parent or parent)
        #: The first and the last step at which the bytes are needed.
        self.lifetime = (0, 0)

    @abc.abstractmethod
    def write(self, array: np.ndarray) -> None:
        """Copy in an array of the tensor's shape and type."""

    @abc.abstractmethod
    def read(self) -> np.ndarray:
        """Copy the tensor out into a new array."""


class MemoryManager(abc.ABC):
    """The working memory of one run at a time, in which tensors whose lifetimes do not meet share bytes.

    The runtime walks the steps, setting :attr:`step`, and allocates or touches what each one needs.
    :meth:`acquire` then places all the tensors at once.

    Examples
    --------
    >>> memory = ann.backends.reference.RefMemoryManager()
    >>> first = memory.allocate(ann.TensorInfo((16,)))
    >>> memory.step = 3
    >>> memory.touch(first)
    >>> first.lifetime
    (0, 3)
    """

    armnn_name = "IMemoryManager"

    def __init__(self) -> None:
        #: The step that is being prepared.
        self.step = 0
        #: The handles that need working memory.
        self.handles: list[TensorHandle] = []
        #: The bytes of working memory that are held.
        self.nbytes = 0

    def allocate(self, info: TensorInfo) -> TensorHandle:
        """Make a tensor that lives from the current step to the last one that touches it."""
        handle = self.create_handle(info)
        handle.lifetime = (self.step, self.step)
        self.handles.append(handle)
        return handle

    def touch(self, handle: TensorHandle) -> None:
        """Keep a tensor until the current step at least."""
        owner = handle.parent or handle
        owner.lifetime = (owner.lifetime[0], max(owner.lifetime[1], self.step))

    @abc.abstractmethod
    def create_handle(self, info: TensorInfo, parent: TensorHandle | None = None) -> TensorHandle:
        """Make a handle without storage, or one that views the bytes of ``parent``."""

    @abc.abstractmethod
    def constant(self, tensor: ConstTensor) -> TensorHandle:
        """Make a handle that always holds ``tensor``."""

    @abc.abstractmethod
    def acquire(self) -> None:
        """Give every handle its storage."""

    @abc.abstractmethod
    def release(self) -> None:
        """Give the working memory back."""


def plan_offsets(handles: Sequence[TensorHandle], alignment: int) -> tuple[list[int], int]:
    """Place tensors in one block so that those alive together lie apart; give the offsets and its size.

    The largest goes first, each into the lowest gap that fits it.
    """
    sizes = [-(-handle.info.nbytes // alignment) * alignment for handle in handles]
    offsets = [0] * len(handles)
    taken: dict[int, list[tuple[int, int]]] = {}  # the spans in use at each step
    for index in sorted(range(len(handles)), key=lambda i: -sizes[i]):
        first, last = handles[index].lifetime
        during = [taken.setdefault(step, []) for step in range(first, last + 1)]
        offset = 0
        for start, end in sorted({span for spans in during for span in spans}):
            if start - offset >= sizes[index]:
                break
            offset = max(offset, end)
        offsets[index] = offset
        for spans in during:
            spans.append((offset, offset + sizes[index]))
    return offsets, max(map(sum, zip(offsets, sizes, strict=True)), default=0)
