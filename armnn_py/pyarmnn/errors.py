"""Errors that are ours, and also of the built-in type that PyArmNN raises, for ``except`` clauses."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from armnn_py.errors import ArmnnError, InvalidArgumentError

_CLASSES: dict[tuple[type, type], type[Exception]] = {}


def _both(ours: type[ArmnnError], builtin: type[Exception]) -> type[Exception]:
    if issubclass(ours, builtin):
        return ours

    def reduce(self: Exception) -> tuple[object, ...]:
        return error, (str(self), builtin, ours)  # pickle cannot find this class by its name

    return type(ours.__name__, (ours, builtin), {"__module__": ours.__module__, "__reduce__": reduce})


def error(
    message: str, builtin: type[Exception] = RuntimeError, ours: type[ArmnnError] = InvalidArgumentError
) -> Exception:
    """Make an error of both types."""
    if (ours, builtin) not in _CLASSES:
        _CLASSES[ours, builtin] = _both(ours, builtin)
    return _CLASSES[ours, builtin](message)


@contextlib.contextmanager
def runtime_errors() -> Iterator[None]:
    """Make the library's errors within a block ``RuntimeError`` too."""
    try:
        yield
    except ArmnnError as raised:
        if isinstance(raised, RuntimeError):
            raise
        raise error(str(raised), RuntimeError, type(raised)).with_traceback(raised.__traceback__) from None


def expect(value: object, kind: type, what: str) -> None:
    """Raise a ``TypeError`` unless an argument is of its class."""
    if not isinstance(value, kind):
        raise error(f"{what}: expected {kind.__name__}, got {type(value).__name__}", TypeError)
