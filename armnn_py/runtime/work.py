"""Counts the arithmetic of a layer, as its formula has it: whatever a kernel saves, such as by Winograd."""

from __future__ import annotations

import math
from typing import Any

from armnn_py import layers
from armnn_py.graph import Layer
from armnn_py.layers.recurrent import RecurrentLayer
from armnn_py.optimizer import Step


def multiply_adds(step: Step) -> int:
    """Count the products of a step's convolutions, matrix products and recurrent layers."""
    return sum(map(layer_multiply_adds, step.layers))


def layer_multiply_adds(layer: Layer[Any]) -> int:
    """Count the products of one layer. Other kinds than those of :func:`multiply_adds` have none."""
    shapes = [slot.shape for slot in layer.inputs]
    match layer:
        case layers.Convolution2dLayer() | layers.Convolution3dLayer():
            depth = math.prod(shapes[1][1:])
        case layers.DepthwiseConvolution2dLayer():
            depth = math.prod(shapes[1][:-1])
        case layers.FullyConnectedLayer():
            depth = shapes[0][-1]
        case layers.BatchMatMulLayer():
            depth = shapes[0][-2 if layer.descriptor.transpose_a else -1]
        case layers.TransposeConvolution2dLayer():
            batch, space, _ = layer.descriptor.layout.parts(shapes[0])
            return batch * math.prod(space) * math.prod(shapes[1])
        case RecurrentLayer():
            matrices = [shape for shape in shapes[3:] if len(shape) == 2]  # these follow x and the two states
            return math.prod(shapes[0][:-1]) * sum(map(math.prod, matrices))
        case _:
            return 0
    return layer.output.info.size * depth
