"""The table of kernels and addresses that one native call walks."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from armnn_py.backends.cpu.pool import thread_pool
from armnn_py.compute.kernel import Kernel, Launch
from armnn_py.compute.llvm.jit import load_kernels
from armnn_py.compute.llvm.machine import Machine
from armnn_py.compute.llvm.scheduler import scheduler
from armnn_py.compute.target import Target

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


class Program:
    """Launches, compiled and bound to their buffers. Calling it runs them all, with the GIL released."""

    def __init__(self, launches: Sequence[Launch], target: Target, machine: Machine) -> None:
        kernels = list({id(launch.kernel): launch.kernel for launch in launches}.values())
        # The table holds bare addresses, so these two keep the code and the memory alive.
        self._libraries = dict(zip(map(id, kernels), load_kernels(kernels, target, machine), strict=True))
        self._arrays = {id(k): [operand.buffer.array for operand, _ in k.arguments] for k in kernels}
        addresses = {key: [array.ctypes.data for array in arrays] for key, arrays in self._arrays.items()}

        words = [[*addresses[id(launch.kernel)], *launch.numbers] for launch in launches]
        self._arguments = np.array(list(itertools.chain(*words)), np.int64)
        starts = itertools.accumulate((8 * len(row) for row in words), initial=self._arguments.ctypes.data)
        rows = [
            (self._libraries[id(kernel)]["kernel"], start, kernel.items, _threads_for(kernel, target.cores))
            for kernel, start in zip((launch.kernel for launch in launches), starts, strict=False)
        ]
        self._table = np.array(rows, np.uint64).reshape(-1, 4)

        costs = np.array([launch.kernel.cost for launch in launches])
        self._threads = target.cores if costs[self._table[:, 3] > 1].sum() >= _CYCLES_TO_WAKE else 1
        calls = np.cumsum(costs / self._table[:, 3]) // _CYCLES_PER_CALL
        parts = np.split(self._table, np.flatnonzero(np.diff(calls)) + 1)
        self._calls = [(part.ctypes.data, len(part)) for part in parts if len(part)]
        self._run_alone = scheduler().run

    def __call__(self) -> None:
        for table, rows in self._calls:
            if self._threads > 1:
                thread_pool(self._threads).run(table, rows)
            else:
                self._run_alone(table, rows, None, None)
