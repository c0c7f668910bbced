"""WAV files, for models that take a waveform."""

from __future__ import annotations

import wave
from pathlib import Path

import numpy as np

from armnn_py.errors import InvalidArgumentError, ParseError
from armnn_py.tensor import DataType, TensorInfo


def is_wav(start: bytes) -> bool:
    """Tell a WAV file from its first bytes."""
    return start[:4] == b"RIFF" and start[8:12] == b"WAVE"


def read_wav(path: Path, info: TensorInfo) -> tuple[np.ndarray, str]:
    """Give the mean of the channels, from -1 to 1, as a tensor's stored values; and say what was read."""
    samples, rate = _samples(path)
    axes = [axis for axis, size in enumerate(info.shape) if size != 1]
    if len(axes) == 2 and axes[0] == 0 and isinstance(info.shape[0], str):  # an open batch
        axes.pop(0)
    if len(axes) != 1 or not (info.is_real or info.data_type is DataType.INT16):
        raise InvalidArgumentError(f"{path} is a waveform, which does not fit {info}; give features as .npy")
    length = len(samples) if isinstance(info.shape[axes[0]], str) else info.shape[axes[0]]
    if len(samples) > length:
        raise InvalidArgumentError(f"{path} has {len(samples):,} samples, but {info} takes {length:,}")
    note = f"{len(samples):,} samples at {rate:,} Hz" + ", then silence" * (len(samples) < length)
    real = np.pad(samples, (0, length - len(samples)))
    real = real.reshape([length if axis in axes else 1 for axis in range(info.rank)])
    return info.quantize(real if info.is_real else np.rint(real * 2**15).clip(-(2**15), 2**15 - 1)), note


def _samples(path: Path) -> tuple[np.ndarray, int]:
    try:
        with path.open("rb") as stream, wave.open(stream) as file:
            channels, width, rate = file.getparams()[:3]
            data = file.readframes(min(file.getnframes(), path.stat().st_size))
        frames = np.frombuffer(data, np.uint8).reshape(-1, channels, width)
        wide = np.zeros((*frames.shape[:2], 4), np.uint8)
        wide[..., 4 - width :] = frames ^ 0x80 if width == 1 else frames  # only 8-bit samples are unsigned
    except (wave.Error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise ParseError(f"{path}: expected a whole WAV file of 8- to 32-bit integers: {error}") from None
    return wide.view("<i4")[..., 0].mean(axis=1) / 2**31, rate
