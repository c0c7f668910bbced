"""A page for each public class and function."""

from __future__ import annotations

import enum
from typing import Any

from armnn_py.backends import BaseWorkload
from armnn_py.graph.layer import LAYER_TYPES
from armnn_py.spec.catalog import Entry, public_entries
from armnn_site import layer_pages, rst, trees, workload_pages

#: Every subclass has these, and its page says the same in other ways.
_SET_BY_THE_BASE = "descriptor_type, input_names, kind, layer_type"


def pages() -> dict[str, str]:
    return {entry.path: _page(entry) for entry in public_entries()}


def armnn_name(subject: Any) -> str | None:
    """Give the C++ name that this very class states."""
    return vars(subject).get("armnn_name")


def _page(entry: Entry) -> str:
    module = rst.directive("py:currentmodule", entry.packages[0])
    if not entry.is_class:
        return rst.page(entry.name, module, _facts(entry), rst.directive("autofunction", entry.name))
    subject = entry.value
    options = {"undoc_members": ""} if issubclass(subject, enum.Enum) else {}
    if trees.ancestors(subject):
        options["exclude_members"] = _SET_BY_THE_BASE
    return rst.page(
        entry.name,
        module,
        _facts(entry),
        rst.directive("autoclass", entry.name, members="", **options),
        layer_pages.sections(subject) if subject in LAYER_TYPES.values() else "",
        workload_pages.sections(entry) if issubclass(subject, BaseWorkload) and subject.layer_type else "",
        rst.section("Inheritance", trees.family(subject)),
    )


def _facts(entry: Entry) -> str:
    subject = entry.value
    facts = [f"In :py:mod:`{entry.packages[0]}`"]
    if entry.is_class and (bases := [b for b in subject.__bases__ if b.__module__ not in ("abc", "typing")]):
        facts += [f"Based on {', '.join(map(rst.link, bases))}"] * (bases != [object])
    if name := armnn_name(subject):
        facts.append(f"Arm NN's ``{name}``")
    return rst.bullets(facts, "byline")
