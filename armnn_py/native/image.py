"""Maps linked code into this process, on Linux."""

from __future__ import annotations

import ctypes
import functools
import mmap
import struct
from collections.abc import Mapping
from typing import Any, NamedTuple


class Image(NamedTuple):
    """Code and its read-only data, which run from the start of any page."""

    code: bytes
    #: Where the address of each function of the C library has to go.
    imports: Mapping[str, int]


@functools.cache
def _function(name: str, library: str | None = None) -> Any:
    try:
        return ctypes.CDLL(library)[name]
    except AttributeError as error:
        raise OSError(error) from None


class Library(dict[str, int]):
    """The addresses of an image's symbols. The code stays for as long as this does.

    A system that lacks a function, or forbids the mapping, raises ``OSError``.
    """

    def __init__(self, image: Image, offsets: Mapping[str, int]) -> None:
        size = len(image.code)
        self._memory = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
        self._memory.write(image.code)
        for name, place in image.imports.items():
            struct.pack_into("P", self._memory, place, ctypes.cast(_function(name), ctypes.c_void_p).value)
        #: Where the image starts.
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self._memory))
        start, end = ctypes.c_void_p(self.address), ctypes.c_void_p(self.address + size)
        if _function("mprotect")(start, ctypes.c_size_t(size), mmap.PROT_READ | mmap.PROT_EXEC):
            raise OSError("the code cannot be made executable")
        _function("__clear_cache", "libgcc_s.so.1")(start, end)  # Arm's instruction cache does not see writes
        super().__init__({name: self.address + offset for name, offset in offsets.items()})
