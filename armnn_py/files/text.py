"""Tensors as text, as Arm NN's ExecuteNetwork reads and writes them."""

from __future__ import annotations

import math
import re
from pathlib import Path

import numpy as np

from armnn_py.errors import InvalidArgumentError, ParseError
from armnn_py.files.access import LINE_END, UTF16_MARKS, load_text, save_text
from armnn_py.tensor import TensorInfo

_NUMBER = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|nan|inf(?:inity)?)", re.I | re.A)
_TOKEN = re.compile(r"[^\s,:;|\[\]]+")
#: What ExecuteNetwork writes before the values: ``name: `` or ``name, Float32 : ``.
_HEADING = re.compile(r"\s*([^\s,]+)(?:, \w+ )?: ")


def is_text(start: bytes) -> bool:
    """Tell text from the first bytes of a file. A Netpbm picture is none."""
    is_binary = not start or re.search(rb"\AP[1-7]\s|[\0-\x08\x0e-\x1f]", start)
    return start.startswith(UTF16_MARKS) or not is_binary


def read_text(path: Path, info: TensorInfo, quantize: bool = False) -> np.ndarray:
    """Read a flat list of stored values, or of real numbers to quantise."""
    tokens = _tokens(path)
    fixed = math.prod(size for size in info.shape if isinstance(size, int))
    if info.is_concrete:
        tokens = _without_indices(tokens, fixed)
    shape = [1 if isinstance(size, str) else size for size in info.shape]
    open_axes = [axis for axis, size in enumerate(info.shape) if isinstance(size, str)]
    if len(open_axes) > 1 and open_axes[:-1] != [0]:
        raise InvalidArgumentError(f"{path}: text does not tell the sizes of {info}; give them with -s")
    if open_axes and fixed:
        shape[open_axes[-1]] = len(tokens) // fixed
    if math.prod(shape) != len(tokens):
        raise ParseError(f"{path}: it has {len(tokens):,} numbers, which do not fill {info}")
    if info.data_type.is_float or (quantize and info.is_quantized):
        return info.quantize(np.array([float(token) for _, token in tokens]).reshape(shape))
    return np.array([_integer(path, *token, info) for token in tokens], info.dtype).reshape(shape)


def _tokens(path: Path) -> list[tuple[int, str]]:
    """Give each number with its line."""
    text = load_text(path, "numbers")
    if (heading := _HEADING.match(text)) and ":" not in text[heading.end() :]:
        text = "\n" * heading[0].count("\n") + text[heading.end() :]
    lines = enumerate(LINE_END.split(text), 1)
    tokens = [(number, token) for number, line in lines for token in _TOKEN.findall(line)]
    for number, token in tokens:
        if not _NUMBER.fullmatch(token):
            raise ParseError(f"{path}, line {number}: {token[:40]!r} is not a number")
    return tokens


def _without_indices(tokens: list[tuple[int, str]], count: int) -> list[tuple[int, str]]:
    """Drop the first of each line's two numbers, if those count the lines."""
    if len(tokens) == 2 * count and len({line for line, _ in tokens}) == count:
        indices = [token for _, token in tokens[::2]]
        if any(indices == [str(first + index) for index in range(count)] for first in (0, 1)):
            return tokens[1::2]
    return tokens


def _integer(path: Path, line: int, token: str, info: TensorInfo) -> int:
    lowest, highest = info.data_type.limits if info.data_type.is_integer else (0, 1)
    value = int(token) if re.fullmatch(r"[+-]?\d{1,30}", token) else float(token)
    if not lowest <= value <= highest or value != int(value):
        hint = "; -q quantises real numbers" if info.is_quantized else ""
        raise ParseError(f"{path}, line {line}: {token[:40]!r} is no {info.data_type}{hint}")
    return int(value)


def write_text(path: Path, name: str, array: np.ndarray) -> None:
    """Write a line of the name and the values, with as many digits as it takes to read them back exactly."""
    values = array.astype(np.uint8) if array.dtype == bool else array
    heading = "".join(c if c.isprintable() and c not in " ," else "_" for c in name) or "_"
    numbers = "".join(f"{value!s} " for value in values.flat)
    save_text(path, f"{heading}: {numbers}\n")
