"""Writes a network in our saved format: to a file, and for :mod:`pickle`."""

from __future__ import annotations

import copyreg
import os
import stat
from collections.abc import Callable
from pathlib import Path

from armnn_py.errors import InvalidArgumentError
from armnn_py.formats.reading import read_network
from armnn_py.graph import Network


def _serialize(network: Network) -> bytes:
    from armnn_py.formats.saved import serialize

    return serialize(network)


def write_network(network: Network, path: str | os.PathLike[str]) -> None:
    """Replace a file atomically. It keeps its permissions, and a link to it stays a link."""
    from armnn_py.compute.cache import write_atomically

    if not isinstance(path, str | os.PathLike):
        raise InvalidArgumentError(f"expected the path to save to, got {type(path).__name__}")
    content = _serialize(network)
    try:
        target = Path(os.path.realpath(path))
        mode = target.stat().st_mode if target.exists() else None
        if mode is not None and not stat.S_ISREG(mode):
            raise ValueError("it is not a regular file")
        write_atomically(target, content, durable=True, private=False)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise InvalidArgumentError(f"{os.fspath(path)}: cannot be written ({reason})") from None


def _reduce(network: Network) -> tuple[Callable[[bytes], Network], tuple[bytes]]:
    return read_network, (_serialize(network),)


copyreg.pickle(Network, _reduce)
