"""``CpuRef``: the executable specification, in NumPy."""

from armnn_py.backends.reference.backend import (
    RefBackend,
    RefBackendContext,
    RefLayerSupport,
    RefMemoryManager,
)

__all__ = ["RefBackend", "RefBackendContext", "RefLayerSupport", "RefMemoryManager"]
