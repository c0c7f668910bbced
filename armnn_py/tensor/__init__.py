"""What a tensor is: element type, quantisation, shape and values."""

from armnn_py.tensor.alignment import CACHE_LINE as CACHE_LINE
from armnn_py.tensor.alignment import aligned_bytes as aligned_bytes
from armnn_py.tensor.alignment import aligned_zeros as aligned_zeros
from armnn_py.tensor.elements import DataType as DataType
from armnn_py.tensor.elements import Quantization as Quantization
from armnn_py.tensor.info import MAX_RANK as MAX_RANK
from armnn_py.tensor.info import Shape as Shape
from armnn_py.tensor.info import TensorInfo as TensorInfo
from armnn_py.tensor.info import check_tensor as check_tensor
from armnn_py.tensor.values import BaseTensor as BaseTensor
from armnn_py.tensor.values import ConstTensor as ConstTensor
