"""Convolutions and matrix products."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from armnn_py.backends.reference.windows import channels_last, in_layout, taps
from armnn_py.backends.reference.workload import RefRealWorkload
from armnn_py.layers import (
    BatchMatMulLayer,
    Convolution2dLayer,
    Convolution3dLayer,
    DepthwiseConvolution2dLayer,
    FullyConnectedLayer,
    ProductLayer,
    TransposeConvolution2dLayer,
)
from armnn_py.tensor import DataType

ProductT = TypeVar("ProductT", bound=ProductLayer[Any])


class RefProductWorkload(RefRealWorkload[ProductT]):
    """Define the element types and rounding of :class:`~armnn_py.layers.ProductLayer`.

    Integers are multiplied and summed as float64, for the speed of BLAS. That is exact: a product is below
    2²⁴ (2³² if both are 16-bit), so a sum would need 2²⁹ (2²¹) terms to be rounded.
    """

    def decode(self, stored: Sequence[np.ndarray | None]) -> Sequence[np.ndarray | None]:
        if self.layer.inputs[0].info.data_type.is_float:
            return super().decode(stored)
        zero_points = [slot.info.quantization_arrays()[1] for slot in self.layer.inputs[:2]]
        steps = [
            np.asarray(array, np.float64) - zero for array, zero in zip(stored, zero_points, strict=False)
        ]
        return [*steps, *stored[2:]]

    def finish(self, sums: np.ndarray, bias: np.ndarray | None) -> np.ndarray:
        """Add the bias to sums whose channels are last, and give the stored result."""
        x, y = self.layer.inputs[0].info, self.layer.output.info
        if x.data_type.is_float:
            return self.encoders[0].encode(sums if bias is None else sums + bias)
        total = sums.astype(np.int64) + (0 if bias is None else bias)
        is_wide = DataType.INT16 in (x.data_type, self.layer.inputs[1].info.data_type)
        total = total.astype(np.int64 if is_wide else np.int32)
        if not y.is_real:
            return total.astype(y.dtype)
        scaled = total.astype(np.float32) * self.layer.multipliers()
        if y.data_type.is_float:
            return self.encoders[0].encode(scaled)
        return np.clip(np.rint(scaled) + y.zero_point, *y.data_type.limits).astype(y.dtype)

    def encode(self, results: Sequence[np.ndarray]) -> list[np.ndarray]:
        return list(results)  # finish has rounded them

    def zero_sums(self) -> np.ndarray:
        """Give zeros in the shape of a convolution's output, with the channels last."""
        batch, space, channels = self.layer.descriptor.layout.parts(self.layer.output.shape)
        return np.zeros((batch, *space, channels))


def _mix_channels(pixels: np.ndarray, weights: np.ndarray, groups: int) -> np.ndarray:
    """Multiply the channels of each pixel by ``[outputs, channels / groups]`` weights, group by group."""
    *space, _ = pixels.shape
    count, (outputs, depth) = int(np.prod(space)), weights.shape
    rows = np.ascontiguousarray(pixels).reshape(count, groups, depth).transpose(1, 0, 2)
    columns = np.ascontiguousarray(weights).reshape(groups, outputs // groups, depth).transpose(0, 2, 1)
    return (rows @ columns).transpose(1, 0, 2).reshape(*space, outputs)


class RefConvolutionWorkload(RefProductWorkload[ProductT]):
    """Define a grouped convolution in any number of dimensions."""

    def compute(self, x: np.ndarray, weights: np.ndarray, bias: np.ndarray | None) -> np.ndarray:
        d, sums = self.layer.descriptor, self.zero_sums()
        x, weights = channels_last(x, d.layout), channels_last(weights, d.layout)
        for tap, windows, pixels in taps(sums.shape[1:-1], x.shape[1:-1], weights.shape[1:-1], d):
            sums[windows] += _mix_channels(x[pixels], np.moveaxis(weights, 0, -2)[tap], d.groups)
        return in_layout(self.finish(sums, bias), d.layout)


class RefConvolution2dWorkload(RefConvolutionWorkload[Convolution2dLayer]):
    """Define the result of :class:`~armnn_py.layers.Convolution2dLayer`."""


class RefDepthwiseConvolution2dWorkload(RefProductWorkload[DepthwiseConvolution2dLayer]):
    """Define the result of :class:`~armnn_py.layers.DepthwiseConvolution2dLayer`."""

    def compute(self, x: np.ndarray, weights: np.ndarray, bias: np.ndarray | None) -> np.ndarray:
        d, sums = self.layer.descriptor, self.zero_sums()
        x = channels_last(x, d.layout)
        x = x.repeat(sums.shape[-1] // x.shape[-1], axis=-1)
        for tap, windows, pixels in taps(sums.shape[1:-1], x.shape[1:-1], weights.shape[1:-1], d):
            sums[windows] += x[pixels] * weights[0, *tap]
        return in_layout(self.finish(sums, bias), d.layout)


class RefFullyConnectedWorkload(RefProductWorkload[FullyConnectedLayer]):
    """Define the result of :class:`~armnn_py.layers.FullyConnectedLayer`."""

    def compute(self, x: np.ndarray, weights: np.ndarray, bias: np.ndarray | None) -> np.ndarray:
        return self.finish(x @ (weights.T if self.layer.descriptor.transpose_weights else weights), bias)


class RefBatchMatMulWorkload(RefProductWorkload[BatchMatMulLayer]):
    """Define the result of :class:`~armnn_py.layers.BatchMatMulLayer`."""

    def compute(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        a = a.swapaxes(-1, -2) if self.layer.descriptor.transpose_a else a
        b = b.swapaxes(-1, -2) if self.layer.descriptor.transpose_b else b
        return self.finish(a @ b, None)


class RefConvolution3dWorkload(RefConvolutionWorkload[Convolution3dLayer]):
    """Define the result of :class:`~armnn_py.layers.Convolution3dLayer`."""


class RefTransposeConvolution2dWorkload(RefProductWorkload[TransposeConvolution2dLayer]):
    """Define the result of :class:`~armnn_py.layers.TransposeConvolution2dLayer`."""

    def compute(self, x: np.ndarray, weights: np.ndarray, bias: np.ndarray | None) -> np.ndarray:
        d, sums = self.layer.descriptor, self.zero_sums()
        x, weights = channels_last(x, d.layout), channels_last(weights, d.layout)
        for tap, sources, targets in taps(x.shape[1:-1], sums.shape[1:-1], weights.shape[1:-1], d):
            sums[targets] += _mix_channels(x[sources], np.moveaxis(weights, 0, -2)[tap], d.groups)
        return in_layout(self.finish(sums, bias), d.layout)
