"""Launches, compiled into one OpenCL program and bound to their buffers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyopencl as cl

from armnn_py.backends.opencl.control import ClContextControl
from armnn_py.compute.kernel import Launch, blocks
from armnn_py.compute.opencl.source import fixed_group_size, opencl_source
from armnn_py.errors import BackendError
from armnn_py.lifecycle import critical_section

#: A whole number of warps or waves on every GPU that we know of.
_GPU_GROUP_SIZE = 64


class ClProgram:
    """Calling it puts every launch in the queue, and waits for nothing."""

    def __init__(self, launches: Sequence[Launch], control: ClContextControl) -> None:
        self._control, target = control, control._target
        descriptions = [launch.kernel.identity for launch in launches]
        kernels = dict(zip(descriptions, (launch.kernel for launch in launches), strict=True))
        names = {description: f"kernel{number}" for number, description in enumerate(kernels)}

        def write_source() -> str:
            return opencl_source({names[text]: kernel for text, kernel in kernels.items()}, target)

        self._launches = launches  # their handles keep the buffers alive
        program = control._program(list(kernels), write_source) if launches else None
        #: For each launch: the kernel with its arguments set, the global size and the local size.
        self.commands = [
            self._bind(program, names[d], launch) for d, launch in zip(descriptions, launches, strict=True)
        ]

    def _bind(self, program: Any, name: str, launch: Launch) -> tuple[Any, tuple[int], tuple[int]]:
        control, kernel = self._control, cl.Kernel(program, name)
        arguments = [operand.buffer.buffer for operand, _ in launch.kernel.arguments]
        for index, argument in enumerate([*arguments, *map(np.int32, launch.numbers)]):
            kernel.set_arg(index, argument)
        group = fixed_group_size(launch.kernel, control._target)
        if group is None:
            most = kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, control.device)
            group = min(launch.group_size or _GPU_GROUP_SIZE, most, control.device.max_work_item_sizes[0])
        return kernel, (blocks(launch.kernel.items, group) * group,), (group,)

    def __call__(self) -> None:
        self.enqueue(self.commands)

    def enqueue(self, commands: Sequence[tuple[Any, tuple[int], tuple[int]]]) -> None:
        """Put some of the launches in the queue."""
        queue = self._control.queue
        try:
            with critical_section(), self._control._lock:
                for kernel, global_size, local_size in commands:
                    cl.enqueue_nd_range_kernel(queue, kernel, global_size, local_size)
        except cl.Error as error:
            raise BackendError(f"{self._control.device_name} cannot run a kernel: {error}") from None
