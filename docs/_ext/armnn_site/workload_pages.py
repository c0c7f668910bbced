"""What a workload's page has beyond its docstring."""

from __future__ import annotations

from armnn_py.spec.catalog import Entry
from armnn_site import rst


def sections(entry: Entry) -> str:
    """Give the sections that follow the class."""
    workload = entry.value
    types = ", ".join(f"``{data_type}``" for data_type in workload.data_types)
    return rst.section("Layer", f"It runs {rst.link(workload.layer_type)}, on tensors stored as {types}.")
