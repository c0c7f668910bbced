"""The native functions that walk a table of kernels. ``compute.llvm.scheduler`` has their source."""

from __future__ import annotations

import ctypes
from typing import Any

SYMBOLS = ("run", "serve")


class Scheduler:
    """The functions of a library, which maps symbols to addresses. Calling one releases the GIL."""

    def __init__(self, library: Any) -> None:
        pointer, number = ctypes.c_void_p, ctypes.c_int64
        #: ``run(table, rows, pool, yield)`` executes at least one row; a null pool means this thread alone.
        self.run = ctypes.CFUNCTYPE(None, pointer, number, pointer, pointer)(library["run"])
        #: ``serve(pool, thread, yield)`` helps with the pool's rows, and returns after a while without any.
        self.serve = ctypes.CFUNCTYPE(None, pointer, number, pointer)(library["serve"])
        #: Keeps the code loaded.
        self.library = library
