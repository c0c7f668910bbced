"""What a workload's page has beyond its docstring."""

from __future__ import annotations

from armnn_py.backends.reference import RefWorkload
from armnn_py.spec.catalog import Entry
from armnn_py.spec.examples import backends_for
from armnn_site import listings, matrices, rst, support


def sections(entry: Entry) -> str:
    """Give the sections that follow the class."""
    workload, backend = entry.value, backends_for(entry)[0]
    layer_type, layer_support = workload.layer_type, support.layer_supports()[backend]
    numpy = (
        rst.section("In NumPy", listings.numpy_source(workload)) if issubclass(workload, RefWorkload) else ""
    )
    if workload not in layer_support.workloads or layer_type not in rst.entries_by_value():
        return numpy
    forms = [layer for layers in support.variants(layer_type).values() for layer in layers]
    candidates = [*support.layers_run_by(workload), *forms]
    example = next((layer for layer in candidates if layer_support.workload_type(layer) is workload), None)
    return rst.join(
        numpy,
        rst.section(
            "Layer",
            f"It runs {rst.link(layer_type)}, whose page gives the formula and the constraints.",
            matrices.layer_table(layer_type, [backend]) if forms else "",
        ),
        rst.section("Code generated for the example", listings.generated_code(example, backend)),
    )
