"""Tells a model's format from its content, and hands it to that format's importer."""

from __future__ import annotations

import contextlib
import importlib
import io
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from armnn_py.errors import ArmnnError, InvalidArgumentError, ParseError
from armnn_py.graph import Network

Source = str | os.PathLike[str] | bytes | bytearray | memoryview

#: Each importer's package, with a test of a file's first bytes.
#: A package has ``parse(data, folder)``, or ``parse_file(file, folder)`` if it reads the file piecemeal.
_FORMATS: dict[str, Callable[[bytes], bool]] = {
    "tflite": lambda data: data[4:8] == b"TFL3",
    # Protocol buffers have no magic number, but writers put the IR version, field 1, first.
    "onnx": lambda data: data[0] == 0x08,
}
_HEAD_BYTES = 64
_EXPECTED = "expected a TFLite or ONNX model"
_LOOKALIKES = {
    b"version https://git-lfs": "a Git LFS pointer (fetch the model with 'git lfs pull')",
    b"PK\x03\x04": "a zip archive",
    b"\x89HDF": "an HDF5 file",
    b"\x1f\x8b": "a gzip archive",
    b"<": "an HTML or XML page",
}


def read_network(source: Source) -> Network:
    """Read a model from a path or from bytes. Its operators become layers when it is optimised."""
    with naming(source):
        if isinstance(source, bytes | bytearray | memoryview):
            return _parse(io.BytesIO(bytes(source)), None)
        try:
            with _open(Path(source)) as file:
                return _parse(file, Path(source).absolute().parent)
        except OSError as error:
            raise ParseError(f"cannot be read ({error.strerror or error}); {_EXPECTED}") from None


def _open(path: Path) -> BinaryIO:
    try:
        file = path.open("rb")
    except ValueError as error:  # a null byte in the path
        raise OSError(error) from None
    if file.seekable():
        return file
    with file:
        return io.BytesIO(file.read())


@contextlib.contextmanager
def naming(source: Source) -> Iterator[None]:
    """Put the model's path in front of the errors raised within a block."""
    if not isinstance(source, str | os.PathLike | bytes | bytearray | memoryview):
        raise InvalidArgumentError(f"expected the path or the bytes of a model, got {type(source).__name__}")
    try:
        yield
    except ArmnnError as error:
        label = os.fspath(source) if isinstance(source, str | os.PathLike) else "the model's bytes"
        error.args = (f"{label}: {error}",)
        raise


def _parse(file: BinaryIO, folder: Path | None) -> Network:
    data = file.read(_HEAD_BYTES)
    file.seek(0)
    if not data:
        raise ParseError(f"it is empty; {_EXPECTED}")
    for package, matches in _FORMATS.items():
        if matches(data):
            importer = importlib.import_module(f"armnn_py.formats.{package}")
            if hasattr(importer, "parse_file"):
                return importer.parse_file(file, folder)
            return importer.parse(file.read(-1), folder)
    found = next((kind for start, kind in _LOOKALIKES.items() if data.startswith(start)), None)
    raise ParseError(f"it is {found}; {_EXPECTED}" if found else f"it starts with {data[:8]!r}; {_EXPECTED}")
