"""The disk cache of compiled code. Whatever is wrong with it costs only time."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import re
import stat
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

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
    import platformdirs

    return platformdirs.user_cache_path("armnn_py")


def size_limit() -> int:
    """Give the bytes that the cache may take: ``ARMNN_PY_CACHE_SIZE``, such as ``500M``."""
    text = os.environ.get("ARMNN_PY_CACHE_SIZE") or _DEFAULT_LIMIT
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) *(?:([KMGT])I?)?B?", text.strip().upper())
    if not match:
        raise InvalidArgumentError(f"ARMNN_PY_CACHE_SIZE: expected a size such as 500M or 2G, got {text!r}")
    return int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))


@functools.cache
def _generator_fingerprint() -> bytes:
    """Hash the code that writes kernels, so that a kernel's description stands for its source."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
    # A frozen application has no source to tell its versions apart, so it trusts no earlier entry.
    return hashlib.sha256(b"".join(sources) or os.urandom(32)).digest()


def code_key(*parts: object) -> str:
    """Name the code that this version of the package makes from ``parts``."""
    return hashlib.sha256(_generator_fingerprint() + repr(parts).encode()).hexdigest()[:32]


def _header(key: str, content: bytes) -> bytes:
    return _MARK + hashlib.sha256(key.encode() + content).digest()


def _is_private(status: os.stat_result) -> bool:
    """Entries are run as code, so one that another user could have written is ignored."""
    return not hasattr(os, "geteuid") or (status.st_uid in (0, os.geteuid()) and not status.st_mode & 0o022)


def read_entry(kind: str, key: str) -> bytes | None:
    """Give an entry, or ``None`` if it is missing, damaged or not private."""
    path = cache_folder() / kind / key
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            if not _is_private(status):
                return None
            header, content = file.read(_HEADER_BYTES), file.read()
    except OSError:
        return None
    if abs(time.time() - status.st_mtime) > _USE_RESOLUTION:
        with contextlib.suppress(OSError):
            os.utime(path)
    return content if header == _header(key, content) else None


def write_entry(kind: str, key: str, content: bytes) -> None:
    """Store an entry, if the folder and the limit allow it. Now and then, drop those least recently used."""
    limit, header = size_limit(), _header(key, content)
    size = len(header) + len(content)
    if size > limit:
        return
    with contextlib.suppress(OSError):
        folder = cache_folder()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / kind).mkdir(mode=0o700, exist_ok=True)
        write_atomically(folder / kind / key, header + content)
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


def write_atomically(path: Path, content: bytes, durable: bool = False, private: bool = True) -> None:
    """Replace a file, so that readers and a killed writer leave the old content or the new, whole.

    Unless it is ``private``, it keeps its permissions; a new file's follow the umask.
    """
    temporary = path.with_name(f".{path.name[:40]}.{os.urandom(8).hex()}")
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    descriptor = os.open(temporary, flags, 0o600 if private else 0o666)
    try:
        with os.fdopen(descriptor, "wb") as file:
            if not private and path.exists():
                temporary.chmod(path.stat().st_mode & 0o777)
            file.write(content)
            if durable:
                file.flush()
                os.fsync(descriptor)
        os.replace(temporary, path)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        raise
