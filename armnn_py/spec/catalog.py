"""Lists what is public: whatever the ``__all__`` of a package names."""

from __future__ import annotations

import functools
import importlib
import inspect
import pkgutil
from collections.abc import Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import armnn_py


@dataclass(frozen=True, eq=False)
class Entry:
    """A public class or function."""

    name: str
    value: Any
    #: The packages that list it, the outermost first.
    packages: tuple[str, ...]

    @property
    def path(self) -> str:
        """The shortest name by which it can be imported."""
        return f"{self.packages[0]}.{self.name}"

    @property
    def is_class(self) -> bool:
        return inspect.isclass(self.value)

    @property
    def docstring(self) -> str:
        """Its own docstring, never an inherited one."""
        return inspect.cleandoc(self.value.__doc__ or "")

    @property
    def summary(self) -> str:
        """The first paragraph of the docstring, on one line."""
        return " ".join(self.docstring.partition("\n\n")[0].split())


def public_packages() -> list[ModuleType]:
    """Import each package that has an ``__all__``, the outermost first."""
    found = [package for package in _packages(armnn_py) if hasattr(package, "__all__")]
    return sorted(found, key=lambda package: (package.__name__.count("."), package.__name__))


def _packages(package: ModuleType) -> Iterator[ModuleType]:
    yield package
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        if module.ispkg:
            yield from _packages(importlib.import_module(module.name))


@functools.cache
def public_entries() -> tuple[Entry, ...]:
    """List the public classes and functions from A to Z."""
    listed: dict[tuple[str, Any], list[str]] = {}
    for package in public_packages():
        for name in package.__all__:
            value = getattr(package, name)
            if inspect.isclass(value) or inspect.isfunction(inspect.unwrap(value)):
                listed.setdefault((name, value), []).append(package.__name__)
    entries = [Entry(name, value, tuple(packages)) for (name, value), packages in listed.items()]
    return tuple(sorted(entries, key=lambda entry: entry.name.lower()))
