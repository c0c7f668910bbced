"""Reads and writes a user's files, with errors that name them."""

from __future__ import annotations

import codecs
import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from armnn_py.errors import InvalidArgumentError, ParseError

UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
LINE_END = re.compile(r"\r\n|\r|\n")


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report what the system refuses within a block that reads a file."""
    try:
        yield
    except OSError as error:
        raise ParseError(f"{path}: cannot be read ({error.strerror})") from None


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report what the system refuses within a block that writes a file."""
    try:
        yield
    except OSError as error:
        raise InvalidArgumentError(f"{path}: cannot be written ({error.strerror})") from None


def load_text(path: Path, content: str) -> str:
    """Read UTF-8, or UTF-16 with a byte order mark. ``content`` says what the file should hold."""
    with reading(path):
        data = path.read_bytes()
    try:
        return data.decode("utf-16" if data.startswith(UTF16_MARKS) else "utf-8-sig")
    except UnicodeError as error:
        raise ParseError(f"{path}: expected {content} as text in UTF-8 or UTF-16: {error}") from None


def save_text(path: Path, text: str) -> None:
    """Write UTF-8."""
    with writing(path):
        path.write_text(text, "utf-8")
