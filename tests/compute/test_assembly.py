"""Reads the innermost loop of the matrix product, as compiled for CPUs that this machine need not have."""

import re

import pytest

from armnn_py.compute.llvm.builder import llvm_source
from armnn_py.compute.llvm.compiler import assembly
from armnn_py.compute.llvm.machine import Machine
from tests.compute.test_tiles import usual_kernel

INSTRUCTIONS = {
    ("sse4", "int8"): "pmaddwd",
    ("avx2", "float32"): "vfmadd",
    ("avx2", "int8"): "vpmaddwd",
    ("avx-vnni", "int8"): "{vex} vpdpbusd",
    ("avx512", "float32"): "vfmadd",
    ("avx512", "int8"): "vpmaddwd",
    ("avx512-vnni", "int8"): "vpdpbusd",
    ("neon", "float32"): "fmla",
    ("neon", "int8"): "smlal",
    ("neon-dotprod", "int8"): "sdot",
}


def inner_loop(name, kind, instruction):
    kernel = usual_kernel(name, kind, "fully_connected", (840, 256), (256, 128), 1)
    machine = Machine.named(name)
    text = assembly(llvm_source(kernel, machine.target(1), machine), machine)
    blocks = [
        [" ".join(line.split()) for line in block.splitlines()] for block in re.split(r"\n\.LBB\w+:", text)
    ]
    block = max(blocks, key=lambda lines: sum(line.startswith(instruction) for line in lines))
    end = next(n for n, line in enumerate(block) if re.match(r"(j\w+|b\.\w+|cbn?z) ", line))
    return kernel.tile, [line for line in block[:end] if line]


@pytest.mark.parametrize(("name", "kind"), INSTRUCTIONS)
def test_the_inner_loop_uses_the_best_instruction_and_spills_nothing(name, kind):
    instruction = INSTRUCTIONS[name, kind]
    tile, loop = inner_loop(name, kind, instruction)
    assert sum(line.startswith(instruction) for line in loop) == tile.rows * tile.vectors * tile.unroll
    assert not [line for line in loop if re.match(r"v?mov\w+ %[xyz]mm\d+, .*\(|st[rp] |stur ", line)]
    if name.startswith("avx512"):
        assert all("zmm" in line for line in loop if line.startswith(instruction))
