"""Turns a picture into the tensor that an input wants: its size, layout, channels and scaling."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from armnn_py.errors import InvalidArgumentError, ParseError
from armnn_py.tensor import DataType, TensorInfo

if TYPE_CHECKING:
    from PIL import Image

_MODES = {1: "L", 3: "RGB", 4: "RGBA"}
_IMAGENET_MEAN = (123.675, 116.28, 103.53)
_IMAGENET_STD = (58.395, 57.12, 57.375)
_MOST_PIXELS = 1 << 26


@dataclass(frozen=True)
class ImageOptions:
    """What a model's file does not say about its pictures. The real value is ``(pixel - mean) / std``."""

    mean: Sequence[float] | None = None
    std: Sequence[float] | None = None
    bgr: bool = False
    #: Height and width, for an input whose dimensions are named.
    size: tuple[int, int] | None = None


@dataclass(frozen=True)
class _Layout:
    height: int | str
    width: int | str
    channels: int
    channels_first: bool = False
    is_flat: bool = False


def read_image(path: Path, info: TensorInfo, options: ImageOptions) -> tuple[np.ndarray, str]:
    """Give a picture as the stored values of a tensor, and say how its pixels were scaled."""
    image = open_picture(path)
    layout = _layout(info)
    if layout is None:
        raise InvalidArgumentError(f"{path} is a picture, which does not fit {info}; give a .npy file")
    height, width = _size(layout, options.size or (image.height, image.width), options.size is not None)
    pixels = _pixels(image, height, width, layout.channels)
    if options.bgr:
        if layout.channels != 3:
            raise InvalidArgumentError(f"--bgr needs an input with 3 channels, not {info}")
        pixels = pixels[..., ::-1]
    values, scaling = _scale(pixels, info, layout, options)
    values = values.transpose(2, 0, 1) if layout.channels_first else values
    if layout.is_flat:
        return values.reshape(*[1] * (info.rank - 1), -1), scaling
    if layout.channels == 1 and _lacks_channel_axis(info):
        values = values.reshape(height, width)
    return values.reshape(*[1] * (info.rank - values.ndim), *values.shape), scaling


def open_picture(path: Path) -> Image.Image:
    """Decode a picture, turn it upright and bring it to 8 bits."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        with Image.open(path) as file:
            image = ImageOps.exif_transpose(file)
            image.load()
    except UnidentifiedImageError:
        raise ParseError(f"{path}: expected a picture, a .npy or .npz file, a WAV file or text") from None
    except Exception as error:  # Pillow's decoders raise errors of many kinds
        raise ParseError(f"{path}: the picture cannot be decoded: {error}") from None
    if image.mode not in ("F", "I") and not image.mode.startswith("I;16"):
        return image
    values = np.asarray(image)
    if image.mode == "F" or values.min() < 0 or values.max() > 65535:
        raise ParseError(f"{path}: expected 8 or 16 bits a pixel; give other values as a .npy file")
    return Image.fromarray(np.rint(values / 257).astype(np.uint8))


def _pixels(image: Image.Image, height: int, width: int, channels: int) -> np.ndarray:
    from PIL import Image

    if image.has_transparency_data and channels != 4:  # show it on white, as a viewer does
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    resized = image.convert(_MODES[channels]).resize((width, height), Image.Resampling.BILINEAR)
    return np.asarray(resized, np.float64).reshape(height, width, channels)


def _lacks_channel_axis(info: TensorInfo) -> bool:
    return info.rank == 2 or (info.rank == 3 and info.shape[-1] not in _MODES and info.shape[0] not in (3, 4))


def _layout(info: TensorInfo) -> _Layout | None:
    """Tell which axes are which, from the sizes alone."""

    def are_batch(sizes: Sequence[int | str]) -> bool:
        return all(size == 1 or isinstance(size, str) for size in sizes)

    shape = info.shape
    if not shape or 0 in shape or info.data_type is DataType.BOOL:
        return None
    if info.rank <= 2:
        if not info.is_real and info.data_type.itemsize > 1:  # these are ids, not pixels
            return None
        return _flat_layout(shape[-1]) if are_batch(shape[:-1]) else _Layout(shape[0], shape[1], 1)
    if _lacks_channel_axis(info):
        return _Layout(shape[1], shape[2], 1) if are_batch(shape[:1]) else None
    if not are_batch(shape[:-3]):
        return None
    if shape[-1] in _MODES:
        return _Layout(shape[-3], shape[-2], shape[-1])
    return _Layout(shape[-2], shape[-1], shape[-3], channels_first=True) if shape[-3] in _MODES else None


def _flat_layout(size: int | str) -> _Layout | None:
    for channels in (1, 3):
        if isinstance(size, int) and channels * (side := math.isqrt(size // channels)) ** 2 == size:
            return _Layout(side, side, channels, is_flat=True)
    return None


def _size(layout: _Layout, wanted: tuple[int, int], was_asked_for: bool) -> tuple[int, int]:
    """Fill in named dimensions. If only one is named, the picture keeps its proportions."""
    height, width = layout.height, layout.width
    if isinstance(height, str):
        height = wanted[0] if isinstance(width, str) else max(1, round(wanted[0] * width / wanted[1]))
    if isinstance(width, str):
        width = max(1, round(wanted[1] * height / wanted[0]))
    if was_asked_for and (height, width) != wanted:
        fixed = f"{layout.height}x{layout.width}"
        raise InvalidArgumentError(f"--size is {wanted[0]}x{wanted[1]}, but the model takes {fixed}")
    if height * width > _MOST_PIXELS:
        raise InvalidArgumentError(f"{height}x{width} is too large: at most {_MOST_PIXELS:,} pixels")
    return height, width


def _scale(
    pixels: np.ndarray, info: TensorInfo, layout: _Layout, options: ImageOptions
) -> tuple[np.ndarray, str]:
    mean, std = options.mean, options.std
    if mean is not None or std is not None:
        mean, std = mean or [0], std or [1]
    elif info.data_type is DataType.INT8:
        return (pixels - 128).astype(np.int8), "pixel - 128"
    elif info.data_type is DataType.UINT8 or not info.is_real:
        return pixels.astype(info.dtype), "pixels as they are"
    else:
        mean, std = _usual_scaling(layout, options.bgr)
    for option, values in (("--mean", mean), ("--std", std)):
        if len(values) not in (1, layout.channels):
            expected = " or ".join(map(str, sorted({1, layout.channels})))
            raise InvalidArgumentError(f"{option} has {len(values)} numbers; expected {expected} for {info}")
    if 0 in std:
        raise InvalidArgumentError("--std divides the pixels, so it cannot be 0")
    real = (pixels - mean) / std
    if not info.is_real:
        real = np.clip(np.rint(real), *info.data_type.limits)
    mean_text, std_text = (",".join(f"{value:g}" for value in values) for values in (mean, std))
    return info.quantize(real), f"--mean {mean_text} --std {std_text}"


def _usual_scaling(layout: _Layout, bgr: bool) -> tuple[Sequence[float], Sequence[float]]:
    """Guess from the layout, which hints at the framework that trained the model."""
    if layout.channels != 3 or layout.is_flat:
        return [0], [255]
    if not layout.channels_first:
        return [127.5], [127.5]
    order = -1 if bgr else 1
    return _IMAGENET_MEAN[::order], _IMAGENET_STD[::order]
