"""Output for people and for scripts. Text from a file is never taken as markup or as control codes."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import click

from armnn_py.runtime.summary import printable

if TYPE_CHECKING:
    from rich.console import Console


def console(stderr: bool = False) -> Console:
    """Give a console that prints strings as they are. Pass names through ``printable`` first."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def printable_lines(text: str) -> str:
    """Escape all control characters but the ends of lines."""
    return "\n".join(map(printable, text.split("\n")))


def print_json(content: Any) -> None:
    """Print strict JSON, in ASCII."""
    click.echo(json.dumps(content, indent=2, allow_nan=False))
