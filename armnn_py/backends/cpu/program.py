"""Compiles launches, and decides how many threads each one gets."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from armnn_py.compute.kernel import Kernel, Launch
from armnn_py.compute.llvm.jit import load_kernels
from armnn_py.compute.llvm.machine import Machine
from armnn_py.compute.llvm.scheduler import scheduler
from armnn_py.compute.target import Target
from armnn_py.native.table import Schedule, Table

#: A thread joins a kernel only for at least this many cycles of work; less would not pay for moving the data.
_CYCLES_PER_THREAD = 8_000
#: Sleeping threads are woken only for at least this many cycles of parallel work.
_CYCLES_TO_WAKE = 150_000
#: A very long run returns to Python after about this many cycles a thread, so that Ctrl-C is heard.
_CYCLES_PER_CALL = 1e9
_MOST_SHARED_ITEMS = 2**31


def _threads_for(kernel: Kernel, threads: int) -> int:
    if kernel.items >= _MOST_SHARED_ITEMS:
        return 1
    return max(1, min(threads, kernel.items, int(kernel.cost // _CYCLES_PER_THREAD)))


def _schedule(launches: Sequence[Launch], kernels: Sequence[Kernel], cores: int) -> Schedule:
    """Number the kernels in their order, and the buffers in that of the kernels' arguments."""
    numbers, buffers = {id(kernel): number for number, kernel in enumerate(kernels)}, itertools.count()
    buffers_of = [[next(buffers) for _ in kernel.arguments] for kernel in kernels]
    rows: list[tuple[int, ...]] = []
    arguments: list[int] = []
    is_buffer: list[bool] = []
    for launch in launches:
        kernel, number, scalars = launch.kernel, numbers[id(launch.kernel)], launch.numbers
        rows.append((number, len(arguments), kernel.items, _threads_for(kernel, cores)))
        arguments += [*buffers_of[number], *scalars]
        is_buffer += [True] * len(kernel.arguments) + [False] * len(scalars)
    table, costs = np.array(rows, np.int64).reshape(-1, 4), np.array([each.kernel.cost for each in launches])
    pauses = np.flatnonzero(np.diff(np.cumsum(costs / table[:, 3]) // _CYCLES_PER_CALL)) + 1
    threads = cores if costs[table[:, 3] > 1].sum() >= _CYCLES_TO_WAKE else 1
    return Schedule(table, np.array(arguments, np.int64), np.array(is_buffer, bool), pauses, threads)


class Program(Table):
    """Launches, compiled and bound to their buffers."""

    def __init__(self, launches: Sequence[Launch], target: Target, machine: Machine) -> None:
        kernels = list({id(launch.kernel): launch.kernel for launch in launches}.values())
        self.libraries = load_kernels(kernels, target, machine)
        self.buffers = [operand.buffer.array for kernel in kernels for operand, _ in kernel.arguments]
        self.schedule = _schedule(launches, kernels, target.cores)
        entries = [library["kernel"] for library in self.libraries]
        super().__init__(self.schedule, entries, [array.ctypes.data for array in self.buffers], scheduler())
