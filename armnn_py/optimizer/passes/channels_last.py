"""Layers on NCHW images become NHWC layers between two transposes, most of which later cancel."""

from __future__ import annotations

from typing import Any

from armnn_py.graph import Layer, Network, OutputSlot
from armnn_py.layers import (
    BatchNormalizationLayer,
    BatchToSpaceNdLayer,
    Convolution2dLayer,
    Convolution3dLayer,
    DataLayout,
    DepthToSpaceLayer,
    DepthwiseConvolution2dLayer,
    InstanceNormalizationLayer,
    L2NormalizationLayer,
    NormalizationLayer,
    Pooling2dLayer,
    Pooling3dLayer,
    ResizeLayer,
    SpaceToBatchNdLayer,
    SpaceToDepthLayer,
    TransposeConvolution2dLayer,
)
from armnn_py.optimizer.passes.moving import inverse, transposed

_WeightsFollowLayout = Convolution2dLayer | Convolution3dLayer | TransposeConvolution2dLayer

#: The layers whose descriptor has a ``layout``.
ImageLayer = (
    _WeightsFollowLayout
    | BatchNormalizationLayer
    | BatchToSpaceNdLayer
    | DepthToSpaceLayer
    | DepthwiseConvolution2dLayer
    | InstanceNormalizationLayer
    | L2NormalizationLayer
    | NormalizationLayer
    | Pooling2dLayer
    | Pooling3dLayer
    | ResizeLayer
    | SpaceToBatchNdLayer
    | SpaceToDepthLayer
)


def channels_last(network: Network, layer: Layer[Any]) -> OutputSlot | None:
    """Make an NCHW layer work in NHWC."""
    x, y = layer.inputs[0].info, layer.output.info
    if layer.descriptor.layout is DataLayout.NHWC or x.rank < 2 or y.is_per_axis:
        return None
    axes = (0, *range(2, x.rank), 1)
    moved = 2 if isinstance(layer, _WeightsFollowLayout) else 1
    sources = [transposed(network, source, axes) for source in layer.inputs[:moved]]
    result = network.add_like(layer, [*sources, *layer.sources[moved:]], layout=DataLayout.NHWC)
    return transposed(network, result.output, inverse(axes))
