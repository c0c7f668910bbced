"""Pieces of reStructuredText. Each is a block without a final newline."""

from __future__ import annotations

import functools
import inspect
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from armnn_py.spec.catalog import Entry, public_entries


@functools.cache
def entries_by_value() -> dict[Any, Entry]:
    """Give the entry of each public class and function."""
    return {entry.value: entry for entry in public_entries()}


def link(value: Any) -> str:
    """Link to a class or function if it is public, and otherwise just name it."""
    entry = entries_by_value().get(value)
    if entry is None:
        return f"``{value.__name__}``"
    return f":py:{'class' if inspect.isclass(value) else 'func'}:`~{entry.path}`"


def join(*blocks: str) -> str:
    return "\n\n".join(block for block in blocks if block)


def page(title: str, *blocks: str) -> str:
    return join(f"{title}\n{'=' * len(title)}", *blocks) + "\n"


def section(title: str, *blocks: str) -> str:
    """Give a section, or nothing if it would be empty."""
    return join(f"{title}\n{'-' * len(title)}", *blocks) if any(blocks) else ""


def directive(name: str, argument: str = "", content: str = "", **options: str) -> str:
    head = [f".. {name}:: {argument}".rstrip()]
    head += [f"   :{key.strip('_').replace('_', '-')}: {value}".rstrip() for key, value in options.items()]
    return join("\n".join(head), textwrap.indent(content, "   "))


def item(text: str, marker: str = "- ") -> str:
    return marker + textwrap.indent(text, " " * len(marker)).lstrip(" ")


def bullets(items: Iterable[str], style: str) -> str:
    """Give a list that has a class of ``site.css``."""
    return directive("container", style, "\n".join(map(item, items)))


def table(header: Sequence[str], rows: Iterable[Sequence[str]], style: str = "facts") -> str:
    lines = [item("\n".join(map(item, row)), "* ") for row in (header, *rows)]
    return directive("list-table", "", "\n".join(lines), header_rows="1", class_=style)
