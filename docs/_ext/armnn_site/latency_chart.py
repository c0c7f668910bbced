"""The directive ``latency-chart``: bars drawn from its own page's first table, so the figures stand once."""

from __future__ import annotations

import html
import itertools
from pathlib import Path

from docutils import nodes
from sphinx.util.docutils import SphinxDirective

_LEFT, _UNIT, _ROW, _TOP = 170, 240, 20, 22


def _first_table(text: str) -> list[dict[str, str]]:
    lines = itertools.dropwhile(lambda line: not line.startswith("|"), text.splitlines())
    table = itertools.takewhile(lambda line: line.startswith("|"), lines)
    headings, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in table)
    return [dict(zip(headings, row, strict=True)) for row in rows]


def _draw(rows: list[dict[str, str]], columns: list[str]) -> str:
    parts, thickness = [], (_ROW - 4) / len(columns)
    for number, row in enumerate(rows):
        top, name = _TOP + number * _ROW, html.escape(row["Model"].strip("*"))
        parts.append(f'<text class="name" x="{_LEFT - 6}" y="{top + _ROW / 2 - 2}">{name}</text>')
        for index, column in enumerate(columns):
            width = _UNIT * float(row[column].strip("*"))
            box = f'x="{_LEFT}" y="{top + index * thickness}" width="{width:.0f}" height="{thickness}"'
            parts.append(f'<rect class="series{index}" {box}/>')
    right, bottom = _LEFT + _UNIT, _TOP + len(rows) * _ROW
    parts.append(f'<path d="M{right} {_TOP - 4}V{bottom}"/><text x="{right}" y="8">the peer</text>')
    longest = max(1.2, *(float(row[column].strip("*")) for row in rows for column in columns))
    frame = f"0 0 {_LEFT + longest * _UNIT + 2:.0f} {bottom}"
    picture = (
        f'<svg role="img" aria-label="Latency over the peer\'s" viewBox="{frame}">{"".join(parts)}</svg>'
    )
    key = " ".join(f'<span class="series{i}">■</span> {column}' for i, column in enumerate(columns))
    return (
        f'<figure class="latency-chart">{picture}<figcaption>{key}. Shorter is faster.</figcaption></figure>'
    )


class LatencyChart(SphinxDirective):
    """Its content is the headings of the columns to draw, one on each line."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        rows = _first_table(Path(self.env.doc2path(self.env.docname)).read_text("utf-8"))
        return [nodes.raw("", _draw(rows, list(self.content)), format="html")]
