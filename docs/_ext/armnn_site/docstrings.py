"""Adjusts what autodoc makes of signatures and docstrings."""

from __future__ import annotations

import enum
import inspect
import re
from typing import Any

from sphinx.application import Sphinx
from sphinx.ext.napoleon import NumpyDocstring
from sphinx_autodoc_typehints import process_signature

from armnn_py.graph.layer import LAYER_TYPES
from armnn_site import layer_pages, rst


def signature(app: Sphinx, what: str, name: str, subject: Any, *rest: Any) -> tuple[str, None] | None:
    """Leave out constructors that users never call: a layer's page shows its ``add_`` method instead."""
    if inspect.isclass(subject) and (subject in LAYER_TYPES.values() or issubclass(subject, enum.Enum)):
        return "", None
    typed = process_signature(app, what, name, subject, *rest)
    if typed is None:
        return None
    text = typed[0].replace("<factory>", "...")  # that default would not parse as Python
    return text.removesuffix(" -> None") if inspect.isclass(subject) else text, None


def convert(app: Sphinx, what: str, name: str, subject: Any, options: Any, lines: list[str]) -> None:
    """Turn NumPy's sections into reStructuredText, and give a layer its usage and all its constraints."""
    if what in ("attribute", "property", "data"):
        return  # Napoleon would take whatever precedes a colon for a type
    lines[:] = NumpyDocstring(lines, app.config, app, what, name, subject, options).lines()
    if what == "class" and subject in LAYER_TYPES.values():
        description, *sections = re.split(r"^(?=\.\. rubric::)", "\n".join(lines), flags=re.M)
        others = [section for section in sections if not section.startswith(".. rubric:: Constraints")]
        generated = [layer_pages.usage(subject), layer_pages.constraints(subject)]
        lines[:] = [*rst.join(description, *generated, *others).split("\n"), ""]
