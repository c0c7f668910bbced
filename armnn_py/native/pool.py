"""The threads that help a run. They work in native code, and sleep on a Python lock when idle."""

from __future__ import annotations

import ctypes
import functools
import os
import sys
import threading

from armnn_py.lifecycle import critical_section
from armnn_py.native.scheduler import Scheduler
from armnn_py.tensor import aligned_bytes

#: The pool's state is lines of 128 bytes, so that words which change apart share no cache line.
#: Line 0 has the generation, the row and its threads; 1 ``remaining``; 2 ``active``; the rest the ranges.
_LINE_BYTES, _HEADER_LINES = 128, 3
_ACTIVE_LINE = 2


@functools.cache
def _yield_address() -> int | None:
    if sys.platform == "win32":
        return ctypes.cast(ctypes.windll.kernel32.SwitchToThread, ctypes.c_void_p).value
    return ctypes.cast(ctypes.CDLL(None).sched_yield, ctypes.c_void_p).value


class ThreadPool:
    """Helpers for one call at a time. A call that finds them taken runs alone: the cores are busy anyway."""

    def __init__(self, threads: int, scheduler: Scheduler) -> None:
        self._state = aligned_bytes((_HEADER_LINES + threads) * _LINE_BYTES)
        self._address = self._state.ctypes.data
        self._active = ctypes.c_int64.from_buffer(self._state.data, _ACTIVE_LINE * _LINE_BYTES)
        self._native, self._yield = scheduler, _yield_address()
        self._taken = threading.Lock()
        self._asleep: list[threading.Lock] = []
        for number in range(1, threads):
            helper = threading.Thread(
                target=self._serve, args=(number,), name=f"armnn_py-{number}", daemon=True
            )
            try:
                helper.start()
            except RuntimeError:  # the system has no more threads; those present take the others' share
                break

    def _serve(self, number: int) -> None:
        alarm = threading.Lock()
        alarm.acquire()
        while True:
            self._native.serve(self._address, number, self._yield)
            if not self._active.value:  # otherwise a run began while this thread waited for the GIL
                self._asleep.append(alarm)
                alarm.acquire()

    def run(self, table: int, rows: int) -> None:
        """Execute rows of a table."""
        if not self._taken.acquire(blocking=False):
            self._native.run(table, rows, None, None)
            return
        try:
            self._active.value = 1
            while self._asleep:
                self._asleep.pop().release()
            self._native.run(table, rows, self._address, self._yield)
        finally:
            self._active.value = 0
            self._taken.release()


_pools: dict[int, ThreadPool] = {}
_lock = threading.Lock()


def thread_pool(threads: int, scheduler: Scheduler) -> ThreadPool:
    """Give the pool of this size, which all models share. It keeps the scheduler of the first to ask."""
    if threads not in _pools:
        with critical_section(), _lock:
            _pools[threads] = _pools.get(threads) or ThreadPool(threads, scheduler)
    return _pools[threads]


if hasattr(os, "register_at_fork"):  # a child has none of its parent's threads
    os.register_at_fork(after_in_child=_pools.clear)
