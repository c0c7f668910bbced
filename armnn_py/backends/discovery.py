"""Finds what the modules of a package define, so that a new file needs no entry in a list."""

from __future__ import annotations

import importlib
import pkgutil
import sys
from types import ModuleType
from typing import Any

from armnn_py.backends.workload import BaseWorkload


def modules_in(package: str) -> list[ModuleType]:
    """Import each module of a package."""
    names = [module.name for module in pkgutil.iter_modules(sys.modules[package].__path__)]
    return [importlib.import_module(f"{package}.{name}") for name in names]


def workloads_in(package: str) -> list[type[BaseWorkload[Any]]]:
    """List the workload classes of a package that name their layer, each module's in its own order."""
    return [
        value
        for module in modules_in(package)
        for value in vars(module).values()
        if isinstance(value, type) and value.__module__ == module.__name__
        if issubclass(value, BaseWorkload) and value.layer_type is not None
    ]
