"""The disk cache of compiled code and packed weights. Whatever is wrong with it costs only time."""

from __future__ import annotations

import contextlib
import hashlib
import io
import os
import re
import stat
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, TypeVar

from armnn_py.atomic import write_atomically
from armnn_py.errors import InvalidArgumentError

#: An entry starts with this, so that a file of someone else's in the same folder is never deleted.
_MARK = b"armnn_py cache entry, format 1\n\0"
_HEADER_BYTES = len(_MARK) + 32
#: An entry's name, or that of the temporary file which a killed writer left.
_ENTRY_NAME = re.compile(r"[0-9a-f]{32,}|\.[0-9a-f]{32,}\.\w+")
_DEFAULT_LIMIT = "2G"
#: The folder is scanned about this many times while the limit's worth of bytes is written.
_SCANS_PER_LIMIT = 32
#: A read notes its time only if the last note is this many seconds old, which spares flash memory.
_USE_RESOLUTION = 600

ContentT = TypeVar("ContentT", bytes, memoryview)


class Entry(NamedTuple):
    """A file of the cache."""

    path: Path
    kind: str
    nbytes: int
    last_used: float
    #: Whether only its owner could have written it. Otherwise it is ignored.
    is_private: bool


def cache_folder() -> Path:
    """Give the cache's folder: ``ARMNN_PY_CACHE``, or the user's own cache folder."""
    if moved := os.environ.get("ARMNN_PY_CACHE"):
        return Path(moved)
    if sys.platform == "linux":  # what platformdirs gives, whose import would be a tenth of a warm start
        return Path(
            os.environ.get("XDG_CACHE_HOME", "").strip() or os.path.expanduser("~/.cache"), "armnn_py"
        )
    import platformdirs

    return platformdirs.user_cache_path("armnn_py")


def size_limit() -> int:
    """Give the bytes that the cache may take: ``ARMNN_PY_CACHE_SIZE``, such as ``500M``."""
    text = os.environ.get("ARMNN_PY_CACHE_SIZE") or _DEFAULT_LIMIT
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) *(?:([KMGT])I?)?B?", text.strip().upper())
    if not match:
        raise InvalidArgumentError(f"ARMNN_PY_CACHE_SIZE: expected a size such as 500M or 2G, got {text!r}")
    return int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))


def _header(key: str, content: bytes | memoryview) -> bytes:
    checksum = hashlib.sha256(key.encode())
    checksum.update(content)
    return _MARK + checksum.digest()


def _is_private(status: os.stat_result) -> bool:
    """Entries are run as code, so one that another user could have written is ignored."""
    return not hasattr(os, "geteuid") or (status.st_uid in (0, os.geteuid()) and not status.st_mode & 0o022)


def read_entry(kind: str, key: str) -> bytes | None:
    """Give an entry, or ``None`` if it is missing, damaged or not private."""
    return _read(kind, key, lambda file: file.read())


def read_entry_into(kind: str, key: str, memory: memoryview) -> bool:
    """Fill memory with an entry of its size, and tell whether that worked."""
    return _read(kind, key, lambda file: memory if file.readinto(memory) == len(memory) else None) is not None


def _read(kind: str, key: str, read: Callable[[io.BufferedReader], ContentT | None]) -> ContentT | None:
    path = cache_folder() / kind / key
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            if not _is_private(status):
                return None
            header, content = file.read(_HEADER_BYTES), read(file)
    except OSError:
        return None
    if abs(time.time() - status.st_mtime) > _USE_RESOLUTION:
        with contextlib.suppress(OSError):
            os.utime(path)
    return content if content is not None and header == _header(key, content) else None


def write_entry(kind: str, key: str, content: bytes | memoryview) -> None:
    """Store an entry, if the folder and the limit allow it. Now and then, drop those least recently used."""
    limit, header = size_limit(), _header(key, content)
    size = len(header) + len(content)
    if size > limit:
        return
    with contextlib.suppress(OSError):
        folder = cache_folder()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / kind).mkdir(mode=0o700, exist_ok=True)
        write_atomically(folder / kind / key, header, content)
    # The checksum serves as a die, loaded by the size, so that processes need no shared counter.
    if int.from_bytes(header[-4:]) / 2**32 < _SCANS_PER_LIMIT * size / limit:
        trim(limit - limit // 8)


def list_entries() -> list[Entry]:
    """Find our own files, of every kind, the least recently used first. No link is followed."""
    found = []
    with contextlib.suppress(OSError):
        for folder in cache_folder().iterdir():
            with contextlib.suppress(OSError):
                found += [] if folder.is_symlink() else list(filter(None, map(_entry_at, folder.iterdir())))
    return sorted(found, key=lambda entry: entry.last_used)


def _entry_at(path: Path) -> Entry | None:
    with contextlib.suppress(OSError):  # another process may have removed it
        status = path.lstat()
        if _ENTRY_NAME.fullmatch(path.name) and stat.S_ISREG(status.st_mode):
            with path.open("rb") as file:
                if file.read(len(_MARK)) == _MARK:
                    return Entry(path, path.parent.name, status.st_size, status.st_mtime, _is_private(status))
    return None


def remove_entries(entries: Iterable[Entry]) -> list[Entry]:
    """Delete entries, and give those that could not be."""
    left = []
    for entry in entries:
        try:
            entry.path.unlink(missing_ok=True)
        except OSError:
            left.append(entry)
    return left


def trim(nbytes: int) -> None:
    """Delete the least recently used entries until the rest fit in ``nbytes``. The newest always stays."""
    entries = list_entries()
    excess = sum(entry.nbytes for entry in entries) - nbytes
    for entry in entries[:-1]:
        if excess > 0 and not remove_entries([entry]):
            excess -= entry.nbytes
