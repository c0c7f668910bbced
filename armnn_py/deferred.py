"""Stands for a module that a model from the cache does not need."""

from __future__ import annotations

import importlib
from typing import Any

from armnn_py.lifecycle import critical_section


def import_now(name: str) -> Any:
    """Import a module. A fork waits for that, as its child would inherit the module's lock, taken."""
    with critical_section():
        return importlib.import_module(name)


class Deferred:
    """Imports its module when one of its names is read, be that in an annotation."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__"):  # tools probe whatever a module holds
            raise AttributeError(attribute)
        return getattr(import_now(self._name), attribute)
