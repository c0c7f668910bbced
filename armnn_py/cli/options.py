"""Options that several subcommands take."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import click


def _backend_ids(context: click.Context, option: click.Parameter, values: Sequence[str]) -> list[str] | None:
    return [name.strip() for value in values for name in value.split(",")] or None


def numbers(context: click.Context, option: click.Parameter, text: str | None) -> list[float] | None:
    """Read finite numbers with commas between them."""
    if text is None:
        return None
    try:
        values = [float(part) for part in text.split(",")]
    except ValueError:
        values = [math.nan]
    if not all(map(math.isfinite, values)):
        raise click.BadParameter(f"expected numbers with commas between them, got {text!r}")
    return values


def height_and_width(
    context: click.Context, option: click.Parameter, text: str | None
) -> tuple[int, int] | None:
    """Read a size such as ``48x320``."""
    if text is None:
        return None
    if match := re.fullmatch(r"([1-9]\d{0,4})[x,]([1-9]\d{0,4})", text):
        return int(match[1]), int(match[2])
    raise click.BadParameter(f"expected a height and a width such as 48x320, got {text!r}")


def backends(text: str) -> Callable[[Any], Any]:
    """Make ``--backend``, which gives a list of ids or ``None``."""
    return click.option(
        "--backend", "backends", metavar="ID", multiple=True, callback=_backend_ids, help=text
    )


threads = click.option("--threads", type=click.IntRange(1), help="CPU threads.  [default: one a core]")
fast_math = click.option("--fast-math", is_flag=True, help="Allow arithmetic less exact than float32.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
