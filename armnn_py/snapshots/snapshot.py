"""A network that ``CpuAcc`` has compiled, as plain data, and how that is run."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from armnn_py.calling.deciding import have_values
from armnn_py.calling.runnable import Arrays, Runnable, Workspace
from armnn_py.native.image import Image, Library
from armnn_py.native.scheduler import Scheduler
from armnn_py.native.table import Schedule, Table
from armnn_py.tensor import TensorInfo, aligned_bytes


class Snapshot(NamedTuple):
    """All but the constants, which are blocks of bytes. Block 0 is the working memory."""

    image: Image
    #: Where the scheduler's functions and each kernel lie in the image.
    scheduler: dict[str, int]
    kernels: list[int]
    schedule: Schedule
    #: The block of each of the schedule's buffers, and its offset there.
    buffers: list[tuple[int, int]]
    working_bytes: int
    #: Each input that is read: its position, its description and its offset in the working memory.
    inputs: list[tuple[int, TensorInfo, int]]
    outputs: dict[str, tuple[TensorInfo, int]]
    #: The bytes of each input that decided a shape or a scale, by position.
    decided_by: dict[int, bytes]

    def serves(self, arrays: Arrays) -> bool:
        """Tell whether the code holds for these inputs, which have its shapes."""
        return have_values(arrays, self.decided_by)


class _Workspace(Workspace):
    def __init__(self, snapshot: Snapshot, library: Library, constants: Sequence[np.ndarray]) -> None:
        self._blocks = [aligned_bytes(snapshot.working_bytes), *constants]
        starts = [block.ctypes.data for block in self._blocks]
        buffers = [starts[block] + offset for block, offset in snapshot.buffers]
        kernels = [library.address + offset for offset in snapshot.kernels]
        outputs = [self._tensor(*output) for output in snapshot.outputs.values()]
        self._writers = [
            (position, functools.partial(self._tensor(info, offset).__setitem__, ...))
            for position, info, offset in snapshot.inputs
        ]
        self._calls = [Table(snapshot.schedule, kernels, buffers, Scheduler(library))]
        self._readers, self._views = [output.copy for output in outputs], [*outputs]

    def _tensor(self, info: TensorInfo, offset: int) -> np.ndarray:
        return self._blocks[0][offset : offset + info.nbytes].view(info.dtype).reshape(info.shape)


class RestoredNetwork(Runnable[Workspace]):
    """Runs a snapshot."""

    def __init__(self, snapshot: Snapshot, constants: Sequence[np.ndarray]) -> None:
        self.snapshot, self._constants = snapshot, constants
        self.outputs = {name: info for name, (info, _) in snapshot.outputs.items()}
        self._library = Library(snapshot.image, snapshot.scheduler)
        super().__init__(self._another_workspace(), frozenset(snapshot.decided_by))

    def _another_workspace(self) -> Workspace:
        return _Workspace(self.snapshot, self._library, self._constants)
