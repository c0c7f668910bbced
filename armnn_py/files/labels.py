"""The names of a model's classes."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

from armnn_py.errors import ParseError
from armnn_py.files.access import LINE_END, load_text

_INDEXED = re.compile(r"(\d{1,9})(?:\s*[:,;=]\s*|[.)]?\s+)(\S.*)")
_BACKGROUND = {"background", "dummy", "???"}
_IMAGENET_CLASSES = 1000


@dataclass(frozen=True)
class Labels:
    """Names by index, as a file lists them."""

    names: dict[int, str]
    source: str
    #: All the lines, for files in which a blank one stands for a class with no name.
    lines: tuple[str, ...] = ()
    #: Whether it is an error if they fit no output. That holds for a user's file, but not for a model's own.
    must_fit: bool = False

    @classmethod
    def read(cls, path: Path) -> Labels:
        """Read a file in UTF-8, or in UTF-16 with a byte order mark."""
        labels = cls.parse(load_text(path, "labels"), str(path))
        if not labels.names:
            raise ParseError(f"{path}: it is empty; expected one label a line")
        return replace(labels, must_fit=True)

    @classmethod
    def parse(cls, text: str, source: str) -> Labels:
        """Read one label a line, with or without its index in front; or a JSON list or object of them."""
        text = text.removeprefix("\ufeff")
        lines = _json_lines(text) or [line.strip() for line in LINE_END.split(text.rstrip())]
        names = [line for line in lines if line]
        indexed = {int(match[1]): match[2] for match in map(_INDEXED.fullmatch, names) if match}
        if names and len(indexed) == len(names) and min(indexed) <= 1:
            return cls(indexed, source)
        if len(names) == 1:  # no classifier has one class, so the line must be a list
            names = [name.strip() for name in re.split(r"[,;\t]", names[0]) if name.strip()]
        return cls(dict(enumerate(names)), source, lines=tuple(lines))

    def for_classes(self, count: int) -> list[str] | None:
        """Give a name for each of ``count`` classes, if the labels fit that many.

        Either the labels or the model may have a background class in front that the other lacks.
        """
        if not self.names:
            return None
        last = max(self.names)
        if last == count - 1:
            return self._from(0, count)
        if len(self.lines) == count:
            return list(self.lines)
        first = self.names.get(0, "background").lower().strip("_")
        if last == count and (first in _BACKGROUND or count == _IMAGENET_CLASSES):
            return self._from(1, count)
        if len(self.names) == _IMAGENET_CLASSES == count - 1:
            return ["background", *self._from(0, count - 1)]
        return None

    def for_detector(self, count: int) -> dict[int, str]:
        """Give names by class. Detectors often have more classes than names, so labels need not fit."""
        if fitted := self.for_classes(count):
            return dict(enumerate(fitted))
        has_background = self.names.get(0, "").lower().strip("_") in _BACKGROUND
        return {index - has_background: name for index, name in self.names.items()}

    def _from(self, first: int, count: int) -> list[str]:
        return [self.names.get(first + index, "") for index in range(count)]


def _json_lines(text: str) -> list[str] | None:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError):
        return None
    if isinstance(content, dict) and all(key.isdecimal() for key in content):
        # ImageNet's own index maps each number to a synset's id and its name.
        return [f"{k}: {v[-1] if v and isinstance(v, list) else v}" for k, v in content.items()]
    return [str(name) for name in content] if isinstance(content, list) else None
