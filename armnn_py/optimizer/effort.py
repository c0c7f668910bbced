"""Bounds a layer's arithmetic from its shapes, so that endless work is refused before it starts."""

from __future__ import annotations

from typing import Any

from armnn_py import layers
from armnn_py.graph import Layer
from armnn_py.limits import extent

#: A turn of a loop in Python costs as much as this many operations on arrays.
_TURN = 5_000

_Convolution = (
    layers.Convolution2dLayer
    | layers.Convolution3dLayer
    | layers.DepthwiseConvolution2dLayer
    | layers.TransposeConvolution2dLayer
)


def operations(layer: Layer[Any], is_reference: bool) -> int:
    """Estimate the operations of a layer. CpuRef also pays for each turn of its loops."""
    size = sum(extent(slot.shape) for slot in (*layer.inputs, *layer.outputs))
    inner, turns = _inner_work(layer)
    return size + inner + (_TURN * turns if is_reference else 0)


def _inner_work(layer: Layer[Any]) -> tuple[int, int]:
    """Give the operations beyond one for each element, and the turns that CpuRef takes over them."""
    if not layer.inputs:
        return 0, 1
    d, x, y = layer.descriptor, layer.inputs[0].shape, layer.output.shape
    if isinstance(layer, layers.RecurrentLayer):
        weights = sum(extent(slot.shape) for name, slot in layer.named_inputs.items() if "weights" in name)
        return extent(x[:-1]) * weights, 10 * extent(x[:-1])
    if isinstance(layer, layers.BatchMatMulLayer):
        return extent(y) * x[-2 if d.transpose_a else -1], 1
    if isinstance(layer, layers.FullyConnectedLayer):
        return extent(y[:-1]) * extent(layer.inputs[1].shape), 1
    if isinstance(layer, _Convolution):
        weights_shape = layer.inputs[1].shape
        image = x if isinstance(layer, layers.TransposeConvolution2dLayer) else y
        batch, space, _ = d.layout.parts(image)
        is_depthwise = isinstance(layer, layers.DepthwiseConvolution2dLayer)
        window = weights_shape[1:-1] if is_depthwise else d.layout.parts(weights_shape)[1]
        return extent((batch, *space, *weights_shape)), extent(window)
    if isinstance(layer, layers.Pooling2dLayer | layers.Pooling3dLayer):
        before, after = d.layout.parts(x)[1], d.layout.parts(y)[1]
        return extent((*y, *map(min, d.window, before))), sum(after)
    if isinstance(layer, layers.SpaceToBatchNdLayer | layers.BatchToSpaceNdLayer):
        return 0, extent(d.block_shape)
    if isinstance(layer, layers.SpaceToDepthLayer | layers.DepthToSpaceLayer):
        return 0, d.block_size**2
    if isinstance(layer, layers.NormalizationLayer):
        _, space, channels = d.layout.parts(x)
        sizes = [channels] if d.channel_type == "across" else space
        return extent((*y, *(min(d.size, size) for size in sizes))), sum(sizes)
    if isinstance(layer, layers.TopKLayer):
        return extent(x) * extent(x).bit_length(), 1
    if isinstance(layer, layers.ScatterNdLayer):
        return 0, extent(layer.inputs[1].shape[:-1])
    if isinstance(layer, layers.DetectionPostProcessLayer):
        scores = extent(layer.inputs[1].shape)
        return scores * min(scores, max(d.max_detections, d.detections_per_class)), scores
    return 0, 1
