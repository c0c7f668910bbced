"""``GpuAcc``: Arm NN's OpenCL backend, class for class."""

from armnn_py.backends.opencl.backend import ClBackend, ClBackendContext, ClLayerSupport, ClWorkloadFactory
from armnn_py.backends.opencl.control import ClContextControl
from armnn_py.backends.opencl.memory import ClMemoryManager, ClTensorHandle
from armnn_py.backends.opencl.workload import ClWorkload

__all__ = [
    "ClBackend",
    "ClBackendContext",
    "ClContextControl",
    "ClLayerSupport",
    "ClMemoryManager",
    "ClTensorHandle",
    "ClWorkload",
    "ClWorkloadFactory",
]
