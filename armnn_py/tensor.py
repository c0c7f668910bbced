"""What a tensor is: element type, quantisation, shape and values."""

from __future__ import annotations

import enum
import functools
import hashlib
import math
import operator
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from armnn_py.errors import InvalidArgumentError
from armnn_py.limits import check, current_limits, extent, is_enforcing, spend

#: Sizes. Before a network is specialised an entry may be a name; backends see only integers.
Shape = tuple[Any, ...]

MAX_RANK = 8
CACHE_LINE = 64


class DataType(enum.StrEnum):
    """How one element is stored. An integer type is quantised when its tensor has a :class:`Quantization`.

    Arm NN's ``QAsymmU8`` is ``UINT8`` with a quantisation, ``QAsymmS8`` and ``QSymmS8`` are ``INT8``,
    and ``QSymmS16`` is ``INT16``.

    Examples
    --------
    >>> ann.DataType.of(np.uint8).limits
    (0, 255)
    >>> ann.DataType.FLOAT16.itemsize
    2
    """

    FLOAT32 = "float32"
    FLOAT16 = "float16"
    UINT8 = "uint8"
    INT8 = "int8"
    INT16 = "int16"
    INT32 = "int32"
    INT64 = "int64"
    BOOL = "bool"

    def __init__(self, name: str) -> None:
        self.numpy: np.dtype[Any] = np.dtype(name)
        self.itemsize: int = self.numpy.itemsize
        self.is_float: bool = self.numpy.kind == "f"
        self.is_integer: bool = self.numpy.kind in "iu"

    @classmethod
    def of(cls, dtype: Any) -> DataType:
        """Find the member for a name or a NumPy type."""
        if isinstance(dtype, cls):
            return dtype
        try:
            return _BY_NUMPY.get(dtype) or cls(np.dtype(dtype).name)
        except (TypeError, ValueError):
            raise InvalidArgumentError(f"data type {dtype}: expected one of {', '.join(cls)}") from None

    @functools.cached_property
    def limits(self) -> tuple[int, int]:
        """The lowest and highest value of an integer type."""
        limits = np.iinfo(self.numpy)
        return int(limits.min), int(limits.max)


_BY_NUMPY = {member.numpy: member for member in DataType}


@dataclass(frozen=True, init=False, repr=False)
class Quantization:
    """The meaning of stored integers: ``real = (stored - zero_point) * scale``.

    With ``axis``, there is a scale and a zero point for each position along that axis.
    Scales are kept at float32 precision, and are positive and finite.

    Examples
    --------
    >>> info = ann.TensorInfo((3,), "uint8", ann.Quantization(0.5, 10))
    >>> info.dequantize(np.uint8([10, 11, 14]))
    array([0. , 0.5, 2. ], dtype=float32)
    >>> ann.TensorInfo((2, 2), "int8", ann.Quantization([1, 0.25], axis=0)).quantize([[1, 2], [1, 2]])
    array([[1, 2],
           [4, 8]], dtype=int8)
    """

    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int | None

    def __init__(self, scale: ArrayLike, zero_point: ArrayLike = 0, axis: int | None = None) -> None:
        try:
            with np.errstate(over="ignore"):
                scales, zeros = np.asarray(scale, np.float32).ravel(), np.asarray(zero_point).ravel()
        except (TypeError, ValueError, OverflowError) as error:
            raise InvalidArgumentError(f"quantisation scales and zero points are numbers: {error}") from None
        bad = scales[~(np.isfinite(scales) & (scales > 0))]
        if bad.size or not scales.size:
            raise InvalidArgumentError(f"quantisation scales must be positive and finite, got {bad[:4]}")
        if zeros.dtype.kind not in "iu" or zeros.size not in (1, scales.size):
            raise InvalidArgumentError(f"expected 1 or {scales.size} integer zero points, got {zeros}")
        if scales.size > 1 and (axis is None or axis < 0):
            raise InvalidArgumentError(f"{scales.size} quantisation scales need an axis from 0 up")
        object.__setattr__(self, "scales", tuple(scales.tolist()))
        object.__setattr__(self, "zero_points", tuple(zeros.tolist()) * (scales.size // zeros.size))
        object.__setattr__(self, "axis", int(axis) if axis is not None and scales.size > 1 else None)

    def along(self, axis: int) -> Quantization:
        """Give the same scales, for a tensor whose quantised axis has moved to ``axis``."""
        return Quantization(self.scales, self.zero_points, axis)

    def __repr__(self) -> str:
        if self.axis is None:
            return f"Quantization({self.scales[0]!r}, {self.zero_points[0]})"
        return f"Quantization({self.scales!r}, {self.zero_points!r}, axis={self.axis})"


def _dimension(size: Any) -> int | str:
    if isinstance(size, str):
        return size
    if operator.index(size) < 0:
        raise TypeError
    return operator.index(size)


@dataclass(frozen=True, init=False, repr=False)
class TensorInfo:
    """The shape, data type and quantisation of a tensor, without its values.

    A dimension may be a name, such as ``"batch"``, which takes its size from the arrays that a model is
    called with. Dimensions of one name have one size, except for ``"?"``, which ties nothing together.

    Examples
    --------
    >>> info = ann.TensorInfo((2, 3), "float16")
    >>> info.rank, info.size, info.nbytes
    (2, 6, 12)
    >>> print(ann.TensorInfo(("batch", 10)))
    float32[batch, 10]
    """

    armnn_name = "TensorInfo"

    shape: Shape
    data_type: DataType
    quantization: Quantization | None

    def __init__(
        self,
        shape: Iterable[Any],
        data_type: Any = DataType.FLOAT32,
        quantization: Quantization | None = None,
    ) -> None:
        try:
            sizes = tuple([n if type(n) is int and n >= 0 else _dimension(n) for n in shape])
        except TypeError:
            raise InvalidArgumentError(f"shape {shape}: expected sizes from 0 up, or names") from None
        if len(sizes) > MAX_RANK:
            raise InvalidArgumentError(f"a tensor has at most {MAX_RANK} dimensions, got {len(sizes)}")
        self.__dict__.update(shape=sizes, data_type=DataType.of(data_type), quantization=quantization)
        if quantization is not None:
            self._check(quantization)

    def _check(self, quantization: Quantization) -> None:
        if not isinstance(quantization, Quantization):
            raise InvalidArgumentError(f"expected a Quantization, got {quantization!r}")
        if not self.data_type.is_integer:
            raise InvalidArgumentError(f"only integers can be quantised, not {self.data_type}")
        lowest, highest = self.data_type.limits
        if min(quantization.zero_points) < lowest or max(quantization.zero_points) > highest:
            raise InvalidArgumentError(f"a zero point of {self} is outside {lowest}..{highest}")
        axis, count = quantization.axis, len(quantization.scales)
        if axis is not None and self.shape[axis : axis + 1] != (count,):
            raise InvalidArgumentError(f"{count} scales along axis {axis} do not fit {list(self.shape)}")

    @property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy type of the stored values."""
        return self.data_type.numpy

    @property
    def rank(self) -> int:
        """The number of dimensions."""
        return len(self.shape)

    @property
    def is_concrete(self) -> bool:
        """Whether every dimension is a number."""
        return str not in map(type, self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        if not self.is_concrete:
            raise InvalidArgumentError(f"{self} has named dimensions, so its size is not known yet")
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        """The number of bytes that the values take."""
        return self.size * self.data_type.itemsize

    @property
    def is_quantized(self) -> bool:
        """Whether the stored integers stand for real numbers."""
        return self.quantization is not None

    @property
    def is_per_axis(self) -> bool:
        """Whether the scale varies along an axis."""
        return self.quantization is not None and self.quantization.axis is not None

    @property
    def is_real(self) -> bool:
        """Whether the elements mean real numbers: floats, or quantised integers."""
        return self.data_type.is_float or self.quantization is not None

    @property
    def scale(self) -> float:
        """The tensor's one scale; 1 if it is not quantised."""
        return self._single().scales[0] if self.quantization else 1.0

    @property
    def zero_point(self) -> int:
        """The tensor's one zero point; 0 if it is not quantised."""
        return self._single().zero_points[0] if self.quantization else 0

    def _single(self) -> Quantization:
        if self.quantization is None or self.quantization.axis is not None:
            raise InvalidArgumentError(f"{self} has no single scale; read its quantization")
        return self.quantization

    def quantization_arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """Give the scales (float32) and zero points (int64), shaped to broadcast against the tensor."""
        q = self.quantization
        if q is None:
            return np.ones((), np.float32), np.zeros((), np.int64)
        shape = () if q.axis is None else (-1,) + (1,) * (self.rank - q.axis - 1)
        return np.array(q.scales, np.float32).reshape(shape), np.array(q.zero_points, np.int64).reshape(shape)

    def with_shape(self, shape: Iterable[Any]) -> TensorInfo:
        """Describe a tensor of the same elements and another shape."""
        return TensorInfo(shape, self.data_type, self.quantization)

    def same_elements(self, other: TensorInfo) -> bool:
        """Tell whether a stored value means the same in both tensors."""
        return self.data_type is other.data_type and self.quantization == other.quantization

    def quantize(self, real: ArrayLike) -> np.ndarray:
        """Give the stored form of real numbers: halves round to even, the range saturates, NaN is zero."""
        with np.errstate(all="ignore"):
            if self.quantization is None:
                return np.asarray(real).astype(self.dtype)
            scales, zeros = self.quantization_arrays()
            steps = np.nan_to_num(np.rint(np.asarray(real, np.float32) / scales), nan=0.0)
            return np.asarray(np.clip(steps + zeros, *self.data_type.limits)).astype(self.dtype)

    def dequantize(self, stored: ArrayLike) -> np.ndarray:
        """Give the float32 numbers that stored values stand for."""
        scales, zeros = self.quantization_arrays()
        return np.asarray((np.asarray(stored) - zeros).astype(np.float32) * scales)

    def __str__(self) -> str:
        return f"{self.data_type}[{', '.join(map(str, self.shape))}]"

    def __repr__(self) -> str:
        quantization = f", {self.quantization!r}" if self.quantization else ""
        return f"TensorInfo({self.shape}, '{self.data_type}'{quantization})"


class BaseTensor:
    """An array together with its :class:`TensorInfo`, which says what the stored values mean.

    Examples
    --------
    >>> tensor = ann.BaseTensor(np.int8([[2, 4, 6]]), ann.Quantization(0.5))
    >>> tensor.shape, tensor.nbytes
    ((1, 3), 3)
    >>> tensor.dequantize()
    array([[1., 2., 3.]], dtype=float32)
    """

    armnn_name = "BaseTensor"

    def __init__(self, array: ArrayLike, quantization: Quantization | None = None) -> None:
        self._array = np.asarray(array)
        #: The shape, data type and quantisation.
        self.info = TensorInfo(self._array.shape, self._array.dtype, quantization)

    @property
    def array(self) -> np.ndarray:
        """The stored values."""
        return self._array

    @property
    def shape(self) -> Shape:
        """The size of each dimension."""
        return self.info.shape

    @property
    def data_type(self) -> DataType:
        """How an element is stored."""
        return self.info.data_type

    @property
    def nbytes(self) -> int:
        """The number of bytes that the values take."""
        return self.info.nbytes

    def dequantize(self) -> np.ndarray:
        """Give the float32 numbers that the values stand for."""
        return self.info.dequantize(self.array)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.array, dtype, copy=copy)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.info}>"


class ConstTensor(BaseTensor):
    """A tensor that never changes, such as a layer's weights. A writable array is copied.

    Examples
    --------
    >>> values = np.float32([1, 2])
    >>> weights = ann.ConstTensor(values)
    >>> values[0] = 9
    >>> weights.array
    array([1., 2.], dtype=float32)
    """

    armnn_name = "ConstTensor"

    _SMALL_BYTES = 4096
    _MOST_DEFERRED_STEPS = 32

    def __init__(self, array: ArrayLike, quantization: Quantization | None = None) -> None:
        values = np.asarray(array)
        if values.flags.writeable or not values.dtype.isnative:
            spend("constant_bytes", values.nbytes, "the constants so far")
            values = values.astype(values.dtype.newbyteorder("="))
            values.flags.writeable = False
        super().__init__(values, quantization)
        self._deferred: tuple[Callable[..., np.ndarray], Sequence[ConstTensor]] | None = None
        self._deferred_steps = 0
        if values.nbytes > self._SMALL_BYTES:
            self.key = os.urandom(16)

    @functools.cached_property
    def key(self) -> bytes:
        """Equal keys mean equal tensors, so that work done on one, such as packing, serves the other."""
        return _digest(self.info, self._array.tobytes())

    @classmethod
    def _defers(cls, info: TensorInfo) -> bool:
        """Tell whether a tensor is large enough for :meth:`derived` to put off computing it."""
        return info.nbytes > cls._SMALL_BYTES

    @classmethod
    def derived(
        cls,
        info: TensorInfo,
        recipe: object,
        sources: Sequence[ConstTensor],
        compute: Callable[..., np.ndarray],
    ) -> ConstTensor:
        """Make the constant ``compute(*arrays of sources)``. The ``repr`` of ``recipe`` names ``compute``.

        A large one is computed when read and not kept. Rewritten weights thus take no memory once packed,
        and cost nothing when a model is specialised again.
        """
        check_tensor(info, "it needs a constant of")
        spend("constant_bytes", info.nbytes, "the constants so far")
        tensor = cls.__new__(cls)
        tensor.info, tensor._deferred = info, (compute, sources)
        tensor._deferred_steps = 1 + sum(source._deferred_steps for source in sources)
        tensor.key = _digest((info, recipe), b"".join(source.key for source in sources))
        if not cls._defers(info) or tensor._deferred_steps > cls._MOST_DEFERRED_STEPS:
            tensor._array, tensor._deferred, tensor._deferred_steps = tensor.array, None, 0
        return tensor

    @property
    def array(self) -> np.ndarray:
        """The stored values, read-only."""
        if self._deferred is None:
            return self._array
        compute, sources = self._deferred
        values = np.asarray(compute(*(source.array for source in sources)), self.info.dtype)
        values = values.reshape(self.info.shape)
        values.flags.writeable = False
        return values


def check_tensor(info: TensorInfo, *what: object) -> None:
    """Refuse a tensor that is too large for the load in progress. The words ``what`` lead the message."""
    nbytes = extent(info.shape) * info.data_type.itemsize
    if nbytes > current_limits().tensor_bytes and is_enforcing():
        check("tensor_bytes", nbytes, " ".join(map(str, (*what, info))))


def aligned_zeros(shape: Sequence[int], dtype: Any) -> np.ndarray:
    """Make an array that starts on a cache line, so that kernels can read it where it lies."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    block = np.zeros(size + CACHE_LINE, np.uint8)
    start = -block.ctypes.data % CACHE_LINE
    return block[start : start + size].view(dtype).reshape(shape)


def _digest(description: object, content: bytes) -> bytes:
    return hashlib.blake2b(repr(description).encode() + content, digest_size=16).digest()
