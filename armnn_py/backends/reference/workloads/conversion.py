"""Changes of element type, which are all in the decoders and encoders."""

from __future__ import annotations

import numpy as np

from armnn_py.backends.reference.workload import RefRealWorkload
from armnn_py.backends.workload import LayerT
from armnn_py.layers import (
    CastLayer,
    ConvertFp16ToFp32Layer,
    ConvertFp32ToFp16Layer,
    DequantizeLayer,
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
