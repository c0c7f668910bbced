"""Takes a snapshot of a loaded network."""

from __future__ import annotations

import numpy as np

from armnn_py.backends import HostMemoryManager, HostTensorHandle, TensorHandle
from armnn_py.backends.compiled.workload import launches_of
from armnn_py.backends.cpu.program import Program
from armnn_py.calling.deciding import is_data, values_at
from armnn_py.calling.runnable import Arrays
from armnn_py.compute.llvm.scheduler import scheduler
from armnn_py.native.elf import UnlinkableError, link
from armnn_py.native.image import Library
from armnn_py.runtime import LoadedNetwork
from armnn_py.runtime.execution import Execution
from armnn_py.snapshots.snapshot import Snapshot
from armnn_py.tensor import CACHE_LINE, TensorInfo, aligned_bytes

#: A constant of this size is a block of its own, which other shapes and settings may then share on disk.
_OWN_BLOCK_BYTES = 2**18
#: A restored model keeps its file's bytes, so it holds unpacked constants twice. LLVM would take this much.
_MOST_UNPACKED_BYTES = 50 * 2**20


def capture(loaded: LoadedNetwork, arrays: Arrays) -> tuple[Snapshot, list[np.ndarray]] | None:
    """Give a snapshot and its blocks of constants, if the network is one native call for these inputs."""
    # The caller's data seldom recurs and is not ours to store.
    if any(is_data(arrays[position]) for position in loaded._deciding_inputs):
        return None
    decided_by = values_at(loaded._deciding_inputs, arrays)
    with loaded._workspace() as execution:
        if len(execution._calls) != 1 or not isinstance(program := execution._calls[0], Program):
            return None
        if _unpacked_bytes(execution) > _MOST_UNPACKED_BYTES:
            return None
        try:
            return _capture(loaded, execution, program, decided_by)
        except (UnlinkableError, OSError):
            return None


def _unpacked_bytes(execution: Execution) -> int:
    """Count the bytes of the constants that kernels read as the model has them."""
    launches = launches_of([task.workload for task in execution.tasks])
    tensors = {operand.buffer.tensor for launch in launches for operand, _ in launch.kernel.arguments}
    return sum(tensor.nbytes for tensor in tensors if tensor and tensor._deferred is None)


def _capture(
    loaded: LoadedNetwork, execution: Execution, program: Program, decided_by: dict[int, bytes]
) -> tuple[Snapshot, list[np.ndarray]]:
    image, (functions, *kernels) = link([each.code for each in (scheduler().library, *program.libraries)])
    Library(image, functions)  # what cannot be mapped here is not worth storing
    memory = execution.factories["CpuAcc"].memory
    assert isinstance(memory, HostMemoryManager)
    start = memory._arena.ctypes.data

    def offset(array: np.ndarray) -> int:
        return array.ctypes.data - start if array.size else 0

    def locate(handle: TensorHandle) -> tuple[TensorInfo, int]:
        assert isinstance(handle, HostTensorHandle)
        return handle.info, offset(handle.array)

    is_working = [0 <= offset(a) < memory.nbytes or not a.size for a in program.buffers]
    constants = {id(a): a for a, working in zip(program.buffers, is_working, strict=True) if not working}
    blocks, places = _in_blocks(constants)
    inputs = [(position, *locate(handle)) for position, handle in execution._inputs]
    outputs = map(locate, execution._outputs)
    snapshot = Snapshot(
        image,
        functions,
        [symbols["kernel"] for symbols in kernels],
        program.schedule,
        [places.get(id(array)) or (0, offset(array)) for array in program.buffers],
        memory.nbytes,
        inputs,
        dict(zip(loaded.outputs, outputs, strict=True)),
        decided_by,
    )
    return snapshot, blocks


def _in_blocks(constants: dict[int, np.ndarray]) -> tuple[list[np.ndarray], dict[int, tuple[int, int]]]:
    """Give the blocks from 1 up, of which the first has all the small constants, and where each one lies."""
    contents = {key: array.reshape(-1).view(np.uint8) for key, array in constants.items()}
    large: list[np.ndarray] = []
    places, end = {}, 0
    for key, content in contents.items():
        if content.size >= _OWN_BLOCK_BYTES:
            places[key] = (2 + len(large), 0)
            large.append(content)
        else:
            places[key] = (1, end)
            end += content.size + -content.size % CACHE_LINE
    small = aligned_bytes(end)
    for key, (block, offset) in places.items():
        if block == 1:
            small[offset : offset + contents[key].size] = contents[key]
    return [small, *large], places
