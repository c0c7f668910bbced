"""Matches the files of a command line to a model's inputs."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from armnn_py.errors import InvalidArgumentError
from armnn_py.files.access import reading
from armnn_py.files.arrays import NPY_MAGIC, NPZ_MAGIC, read_arrays
from armnn_py.files.images import ImageOptions, read_image
from armnn_py.files.sound import is_wav, read_wav
from armnn_py.files.text import is_text, read_text
from armnn_py.tensor import TensorInfo

_SNIFFED_BYTES = 512


@dataclass(frozen=True)
class GivenInput:
    """The values of an input, and where they came from."""

    array: np.ndarray
    source: str
    picture: Path | None = None

    def describe(self, name: str) -> dict[str, Any]:
        return {
            "name": name,
            "dtype": self.array.dtype.name,
            "shape": list(self.array.shape),
            "source": self.source,
        }


def read_inputs(
    infos: Mapping[str, TensorInfo], arguments: Sequence[str], options: ImageOptions, quantize: bool = False
) -> dict[str, GivenInput]:
    """Read a value for each input. Arguments that name their input go first; the others fill the rest."""
    found: dict[str, GivenInput] = {} if arguments else {name: _zeros(info) for name, info in infos.items()}
    targets = [_split(argument, infos) for argument in arguments]
    for name, path in sorted(targets, key=lambda target: target[0] is None):
        if name in found:
            raise InvalidArgumentError(f"input {name!r} is given twice")
        waiting = [name] if name is not None else [other for other in infos if other not in found]
        if not waiting:
            raise InvalidArgumentError(f"there is no input left for {path}; {_expected(infos)}")
        found |= _read(path, waiting, infos, options, quantize)
    if missing := [name for name in infos if name not in found]:
        raise InvalidArgumentError(f"no file gives input {missing[0]!r}; {_expected(infos)}")
    if options != ImageOptions() and not any(given.picture for given in found.values()):
        raise InvalidArgumentError("--mean, --std, --bgr and --size are for pictures, and no input is one")
    for name, given in found.items():
        if quantize and infos[name].is_quantized and given.array.dtype.kind == "f":
            found[name] = GivenInput(infos[name].quantize(given.array), given.source)
    return {name: found[name] for name in infos}


def _expected(infos: Mapping[str, TensorInfo]) -> str:
    listed = ", ".join(f"{name!r} {info}" for name, info in infos.items())
    return f"expected {len(infos)} input{'s' * (len(infos) != 1)}: {listed or 'none'}"


def _zeros(info: TensorInfo) -> GivenInput:
    shape = [1 if isinstance(size, str) else size for size in info.shape]
    try:
        return GivenInput(info.quantize(np.zeros(shape, np.float32)), "zeros, as no file was given")
    except (MemoryError, ValueError):
        raise InvalidArgumentError(f"there is no memory for an input of {info}") from None


def _split(argument: str, infos: Mapping[str, TensorInfo]) -> tuple[str | None, Path]:
    """Split ``NAME=FILE``. Either half may hold an equals sign itself."""
    for name in sorted(infos, key=len, reverse=True):
        if argument.startswith(f"{name}="):
            return name, Path(argument[len(name) + 1 :])
    name, _, file = argument.partition("=")
    if os.path.exists(file) and not os.path.exists(argument):
        raise InvalidArgumentError(f"there is no input {name!r}; {_expected(infos)}")
    return None, Path(argument)


def _read(
    path: Path, waiting: Sequence[str], infos: Mapping[str, TensorInfo], options: ImageOptions, quantize: bool
) -> dict[str, GivenInput]:
    with reading(path), path.open("rb") as file:
        if not file.seekable():  # the bytes that tell its kind would be lost to the reader
            raise InvalidArgumentError(f"{path}: expected a file, not a pipe")
        start = file.read(_SNIFFED_BYTES)
    first, info = waiting[0], infos[waiting[0]]
    if is_wav(start):
        array, note = read_wav(path, info)
        return {first: GivenInput(array, f"{path} ({note})")}
    if is_text(start):
        return {first: GivenInput(read_text(path, info, quantize), str(path))}
    if not start.startswith((NPY_MAGIC, NPZ_MAGIC)):
        array, scaling = read_image(path, info, options)
        return {first: GivenInput(array, f"{path} ({scaling})", picture=path)}
    content = read_arrays(path)
    if isinstance(content, np.ndarray):
        return {first: GivenInput(content, str(path))}
    keys = _match(list(content), waiting, list(infos))
    if not keys:
        held = ", ".join(map(repr, content)) or "no array"
        raise InvalidArgumentError(f"{path} holds {held}; {_expected(infos)} (by name, or as in0, in1...)")
    return {name: GivenInput(content[key], f"{path} ({key})") for name, key in keys.items()}


def _match(keys: Sequence[str], waiting: Sequence[str], order: Sequence[str]) -> dict[str, str]:
    """Give the key of each input that an archive holds. A lone array may have any name."""
    if len(keys) == 1 and keys[0] not in order and not re.fullmatch(r"in\d+", keys[0]):
        return {waiting[0]: keys[0]}
    for pattern in ("{name}", "in{index}", "arr_{index}"):
        expected = {name: pattern.format(name=name, index=order.index(name)) for name in waiting}
        if matched := {name: key for name, key in expected.items() if key in keys}:
            return matched
    return {}
