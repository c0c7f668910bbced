"""Puts kernels together as the source of one OpenCL program."""

from __future__ import annotations

from collections.abc import Mapping

from armnn_py.compute.kernel import Kernel
from armnn_py.compute.opencl.builder import OpenClBuilder
from armnn_py.compute.opencl.cpu_builder import PREAMBLE, CpuOpenClBuilder
from armnn_py.compute.target import Target


def fixed_group_size(kernel: Kernel, target: Target) -> int | None:
    """Give the one work-group size that a kernel may run with, if there is one.

    A CPU's item is already a large piece of vector work, which a driver should not try to merge with others.
    """
    return kernel.group_size if kernel.group_size > 1 or not target.is_gpu else None


def opencl_source(kernels: Mapping[str, Kernel], target: Target) -> str:
    """Write kernels, by name, as OpenCL C."""
    parts = [] if target.is_gpu else [PREAMBLE]
    for name, kernel in kernels.items():
        builder = (OpenClBuilder if target.is_gpu else CpuOpenClBuilder)(target)
        kernel.trace(builder)
        size = fixed_group_size(kernel, target)
        parts.append(
            (f"__attribute__((reqd_work_group_size({size}, 1, 1)))\n" if size else "") + builder.source(name)
        )
    return "\n".join(parts)
