"""Changes of element type, which are all in the decoders and encoders."""

from __future__ import annotations

import numpy as np

from armnn_py.backends.reference.workload import RefRealWorkload, RefWorkload
from armnn_py.backends.workload import LayerT
from armnn_py.layers import (
    CastLayer,
    ConvertFp16ToFp32Layer,
    ConvertFp32ToFp16Layer,
    DequantizeLayer,
    DynamicQuantizeLayer,
    QuantizeLayer,
)


class RefConversionWorkload(RefRealWorkload[LayerT]):
    """Define a result that is the input's numbers, stored as the output's elements."""

    def compute(self, x: np.ndarray) -> np.ndarray:
        return x


class RefCastWorkload(RefConversionWorkload[CastLayer]):
    """Define the result of :class:`~armnn_py.layers.CastLayer`."""


class RefConvertFp16ToFp32Workload(RefConversionWorkload[ConvertFp16ToFp32Layer]):
    """Define the result of :class:`~armnn_py.layers.ConvertFp16ToFp32Layer`."""


class RefConvertFp32ToFp16Workload(RefConversionWorkload[ConvertFp32ToFp16Layer]):
    """Define the result of :class:`~armnn_py.layers.ConvertFp32ToFp16Layer`."""


class RefQuantizeWorkload(RefConversionWorkload[QuantizeLayer]):
    """Define the result of :class:`~armnn_py.layers.QuantizeLayer`."""


class RefDequantizeWorkload(RefConversionWorkload[DequantizeLayer]):
    """Define the result of :class:`~armnn_py.layers.DequantizeLayer`."""


class RefDynamicQuantizeWorkload(RefWorkload[DynamicQuantizeLayer]):
    """Define the results of :class:`~armnn_py.layers.DynamicQuantizeLayer`."""

    def compute(self, x: np.ndarray) -> list[np.ndarray]:
        x = x.astype(np.float32)
        lowest, highest = np.nanmin(x, initial=0), np.nanmax(x, initial=0)
        scale = (highest - lowest) / np.float32(255) or np.float32(1)
        zero_point = np.nan_to_num(np.rint(-lowest / scale)).clip(0, 255)
        return [(np.nan_to_num(np.rint(x / scale)) + zero_point).clip(0, 255), scale, zero_point]
