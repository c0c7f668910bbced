"""Finds backends by id, importing each when it is first needed."""

from __future__ import annotations

import contextlib
import contextvars
import importlib
from collections.abc import Iterator, Sequence

from armnn_py.backends.backend import Backend
from armnn_py.errors import BackendError

_BUILT_IN = {"CpuAcc": "cpu.CpuBackend", "CpuRef": "reference.RefBackend", "GpuAcc": "opencl.ClBackend"}
_backends: dict[str, Backend] = {}
_default: contextvars.ContextVar[Sequence[str]] = contextvars.ContextVar(
    "backends", default=("CpuAcc", "CpuRef")
)


def register_backend(backend: Backend) -> None:
    """Make a backend available under its id."""
    _backends[backend.id] = backend


def backend_ids() -> list[str]:
    """List the ids of the known backends, whether or not they can work on this machine."""
    return list(dict.fromkeys([*_BUILT_IN, *_backends]))


def get_backend(backend_id: str) -> Backend:
    """Give the backend that has this id."""
    if backend_id not in backend_ids():
        raise BackendError(f"unknown backend {backend_id!r}; expected one of {', '.join(backend_ids())}")
    if backend_id not in _backends:
        package, name = _BUILT_IN[backend_id].split(".")
        register_backend(getattr(importlib.import_module(f"armnn_py.backends.{package}"), name)())
    return _backends[backend_id]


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
