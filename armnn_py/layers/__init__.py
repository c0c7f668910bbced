"""The layers: for each its descriptor, constraints, shape inference and specification."""

from armnn_py.layers.convolution import (
    Convolution2dDescriptor,
    Convolution2dLayer,
    ConvolutionLayer,
    DepthwiseConvolution2dDescriptor,
    DepthwiseConvolution2dLayer,
)
from armnn_py.layers.matrix import (
    BatchMatMulDescriptor,
    BatchMatMulLayer,
    FullyConnectedDescriptor,
    FullyConnectedLayer,
)
from armnn_py.layers.product import ProductLayer
from armnn_py.layers.spatial import DataLayout
from armnn_py.layers.views import ReinterpretLayer, ReshapeDescriptor, ReshapeLayer

__all__ = [
    "BatchMatMulDescriptor",
    "BatchMatMulLayer",
    "Convolution2dDescriptor",
    "Convolution2dLayer",
    "ConvolutionLayer",
    "DataLayout",
    "DepthwiseConvolution2dDescriptor",
    "DepthwiseConvolution2dLayer",
    "FullyConnectedDescriptor",
    "FullyConnectedLayer",
    "ProductLayer",
    "ReinterpretLayer",
    "ReshapeDescriptor",
    "ReshapeLayer",
]
