"""``CpuAcc``: kernels compiled for this CPU's vector unit, on all its cores."""

from armnn_py.backends.cpu.backend import CpuBackend, CpuBackendContext, CpuLayerSupport

__all__ = ["CpuBackend", "CpuBackendContext", "CpuLayerSupport"]
