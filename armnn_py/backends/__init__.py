"""The contract that backends implement, and the registry that finds them."""

import importlib
from types import ModuleType

from armnn_py.backends.backend import Backend, BackendContext, LayerSupport, WorkloadFactory
from armnn_py.backends.host_memory import HostMemoryManager, HostTensorHandle
from armnn_py.backends.memory import MemoryManager, TensorHandle
from armnn_py.backends.registry import backend_ids, get_backend, register_backend
from armnn_py.backends.workload import BaseWorkload, FloatWorkload, Status

__all__ = [
    "Backend",
    "BackendContext",
    "BaseWorkload",
    "FloatWorkload",
    "HostMemoryManager",
    "HostTensorHandle",
    "LayerSupport",
    "MemoryManager",
    "Status",
    "TensorHandle",
    "WorkloadFactory",
    "backend_ids",
    "get_backend",
    "register_backend",
]


def __getattr__(name: str) -> ModuleType:
    if name in ("cpu", "opencl", "reference"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
