"""The disk cache of compiled code. Whatever is wrong with it costs only time."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
from pathlib import Path

_CHECKSUM_BYTES = 32


def cache_folder() -> Path:
    """Give the cache's folder: ``ARMNN_PY_CACHE``, or the user's own cache folder."""
    if moved := os.environ.get("ARMNN_PY_CACHE"):
        return Path(moved)
    import platformdirs

    return platformdirs.user_cache_path("armnn_py")


@functools.cache
def _generator_fingerprint() -> bytes:
    """Hash the code that writes kernels, so that a kernel's description stands for its source."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
    # A frozen application has no source to tell its versions apart, so it trusts no earlier entry.
    return hashlib.sha256(b"".join(sources) or os.urandom(32)).digest()


def code_key(*parts: object) -> str:
    """Name the code that this version of the package makes from ``parts``."""
    return hashlib.sha256(_generator_fingerprint() + repr(parts).encode()).hexdigest()[:32]


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()


def _is_private(status: os.stat_result) -> bool:
    """Entries are run as code, so one that another user could have written is ignored."""
    return not hasattr(os, "geteuid") or (status.st_uid in (0, os.geteuid()) and not status.st_mode & 0o022)


def read_entry(kind: str, key: str) -> bytes | None:
    """Give an entry, or ``None`` if it is missing, damaged or not private."""
    try:
        with (cache_folder() / kind / key).open("rb") as file:
            data = file.read() if _is_private(os.fstat(file.fileno())) else b""
    except OSError:
        return None
    content = data[_CHECKSUM_BYTES:]
    return content if data[:_CHECKSUM_BYTES] == _checksum(key, content) else None


def write_entry(kind: str, key: str, content: bytes) -> None:
    """Store an entry, if the folder allows it."""
    with contextlib.suppress(OSError):
        folder = cache_folder()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / kind).mkdir(mode=0o700, exist_ok=True)
        write_atomically(folder / kind / key, _checksum(key, content) + content)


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
