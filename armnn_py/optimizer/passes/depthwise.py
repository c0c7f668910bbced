"""A grouped convolution with one input channel in each group becomes a depthwise one."""

from __future__ import annotations

from armnn_py.graph import Network, OutputSlot
from armnn_py.layers import Convolution2dLayer, DataLayout
from armnn_py.optimizer.passes.moving import transposed


def grouped_as_depthwise(network: Network, layer: Convolution2dLayer) -> OutputSlot | None:
    """Both layers order their output channels by input channel, so only the weights' axes change."""
    descriptor, (x, weights) = layer.descriptor, layer.inputs[:2]
    if descriptor.groups == 1 or descriptor.layout.parts(weights.shape)[2] != 1:
        return None
    axes = (3, 1, 2, 0) if descriptor.layout is DataLayout.NHWC else (1, 2, 3, 0)
    return network.add_depthwise_convolution2d(
        x,
        transposed(network, weights, axes),
        layer.sources[2],
        stride=descriptor.stride,
        padding=descriptor.padding,
        dilation=descriptor.dilation,
        layout=descriptor.layout,
        dtype=layer.dtype,
        quantization=layer.quantization,
    )
