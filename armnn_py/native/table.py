"""The table of kernels and addresses that one native call walks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from armnn_py.native.pool import thread_pool
from armnn_py.native.scheduler import Scheduler


class Schedule(NamedTuple):
    """Launches, with the numbers of kernels and buffers where a table has their addresses."""

    #: For each launch: its kernel, where its arguments start, its items and its threads.
    rows: np.ndarray
    arguments: np.ndarray
    #: Which of the arguments are buffers.
    is_buffer: np.ndarray
    #: The rows before which a long run returns to Python.
    pauses: np.ndarray
    #: The size of the pool that helps.
    threads: int


class Table:
    """A schedule bound to addresses, which its owner keeps alive. Calling it runs every launch."""

    def __init__(
        self, schedule: Schedule, kernels: Sequence[int], buffers: Sequence[int], scheduler: Scheduler
    ) -> None:
        self._arguments, self._rows = schedule.arguments.copy(), schedule.rows.copy()
        self._arguments[schedule.is_buffer] = np.array(buffers, np.int64)[self._arguments[schedule.is_buffer]]
        self._rows[:, 0] = np.array(kernels, np.int64)[self._rows[:, 0]]
        self._rows[:, 1] = self._arguments.ctypes.data + self._arguments.itemsize * self._rows[:, 1]
        parts = np.split(self._rows, schedule.pauses)
        self._calls = [(part.ctypes.data, len(part)) for part in parts if len(part)]
        self._threads, self._scheduler = schedule.threads, scheduler

    def __call__(self) -> None:
        for table, rows in self._calls:
            if self._threads > 1:
                thread_pool(self._threads, self._scheduler).run(table, rows)
            else:
                self._scheduler.run(table, rows, None, None)
