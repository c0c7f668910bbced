"""The backends that are used when a caller lists none."""

from __future__ import annotations

import contextlib
import contextvars
from collections.abc import Iterator, Sequence

_default: contextvars.ContextVar[Sequence[str]] = contextvars.ContextVar(
    "backends", default=("CpuAcc", "CpuRef")
)
#: The ids under which a program has registered backends of its own.
registered_ids: set[str] = set()


def default_backends() -> Sequence[str]:
    """Give the backends that are used when a caller lists none."""
    return _default.get()


@contextlib.contextmanager
def using_backends(backends: Sequence[str]) -> Iterator[None]:
    """Change the default backends within a block, so that one example can run on each."""
    token = _default.set(tuple(backends))
    try:
        yield
    finally:
        _default.reset(token)
