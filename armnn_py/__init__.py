"""Run TFLite and ONNX models at native speed on any CPU or OpenCL GPU."""

from armnn_py import backends, layers, samples
from armnn_py.errors import (
    ArmnnError,
    BackendError,
    InvalidArgumentError,
    LayerValidationError,
    LimitError,
    ParseError,
    UnsupportedError,
)
from armnn_py.formats import read_network
from armnn_py.graph import Network
from armnn_py.layers import DataLayout
from armnn_py.limits import Limits
from armnn_py.model import Model, load, save
from armnn_py.optimizer import OptimizedNetwork, optimize
from armnn_py.runtime import Runtime, RuntimeOptions
from armnn_py.tensor import BaseTensor, ConstTensor, DataType, Quantization, TensorInfo

__version__ = "0.1.0"

__all__ = [
    "ArmnnError",
    "BackendError",
    "BaseTensor",
    "ConstTensor",
    "DataLayout",
    "DataType",
    "InvalidArgumentError",
    "LayerValidationError",
    "LimitError",
    "Limits",
    "Model",
    "Network",
    "OptimizedNetwork",
    "ParseError",
    "Quantization",
    "Runtime",
    "RuntimeOptions",
    "TensorInfo",
    "UnsupportedError",
    "backends",
    "layers",
    "load",
    "optimize",
    "read_network",
    "samples",
    "save",
]
