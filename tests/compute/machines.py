"""Runs a network's kernels as they are made for any named CPU: natively, under QEMU, or as a stand-in."""

import functools
import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.backends.compiled.workload import launches_of
from armnn_py.backends.cpu.backend import CpuWorkloadFactory
from armnn_py.compute.llvm.builder import llvm_source
from armnn_py.compute.llvm.compiler import object_code
from armnn_py.compute.llvm.machine import Machine
from armnn_py.compute.llvm.scheduler import scheduler_source
from armnn_py.native.elf import link

_CROSS_COMPILER, _EMULATOR = "aarch64-linux-gnu-gcc", "qemu-aarch64"


def is_emulated(name):
    machine = Machine.named(name)
    return machine.architecture == "aarch64" and not machine.runs_here


def require_emulator():
    if not (shutil.which(_CROSS_COMPILER) and shutil.which(_EMULATOR)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs qemu-user and gcc-aarch64-linux-gnu")


def kernels_of(loaded):
    return [launch.kernel for launch in launches_of([task.workload for task in loaded._idle[0].tasks])]


def load_for(name, optimized, **options):
    """Load with the tiles and arithmetic of a named CPU.

    If neither this CPU nor the emulator has its instructions, this CPU's stand in for them.
    """
    machine = Machine.host() if name == "host" else Machine.named(name)
    emulated = name != "host" and is_emulated(name)
    runtime = ann.Runtime(ann.RuntimeOptions(backend_options={"CpuAcc": {} if emulated else options}))
    context = runtime.context("CpuAcc")
    context._target = machine.target(context.threads)
    if not emulated:
        context._machine = machine if machine.runs_here else Machine.host()
        loaded = runtime.load(optimized)
        for kernel in [] if machine.runs_here else kernels_of(loaded):  # the real code must at least compile
            assert object_code(llvm_source(kernel, context._target, machine), machine)
        return loaded
    require_emulator()

    def emulated_link(factory, workloads):
        return functools.partial(_emulate, launches_of(workloads), context._target, machine)

    with mock.patch.object(CpuWorkloadFactory, "link", emulated_link):
        return runtime.load(optimized)


@functools.cache
def _workshop():
    folder = tempfile.TemporaryDirectory()
    source = Path(__file__).with_name("driver.c")
    command = [_CROSS_COMPILER, "-O1", source, "-o", "driver", "-Wl,--no-as-needed", "-lm"]
    subprocess.run(command, cwd=folder.name, check=True)
    return folder


def _emulate(launches, target, machine):
    if not launches:
        return
    folder = Path(_workshop().name)
    sources = [llvm_source(launch.kernel, target, machine) for launch in launches]
    image, (functions, *kernels) = link(
        [object_code(s, machine) for s in (scheduler_source(machine), *sources)]
    )

    arrays = [[operand.buffer.array for operand, _ in launch.kernel.arguments] for launch in launches]
    blocks = {id(block): block for block in map(_owner, itertools.chain(*arrays))}
    sizes = [-(-block.nbytes // 64) * 64 for block in blocks.values()]
    starts = dict(zip(blocks, itertools.accumulate(sizes, initial=0), strict=False))
    words = [
        len(image.code),
        functions["run"],
        functions["serve"],
        *image.imports.values(),
        sum(sizes),
        len(launches),
    ]
    for launch, kernel, buffers in zip(launches, kernels, arrays, strict=True):
        offsets = [
            starts[id(_owner(a))] + (a.size and a.ctypes.data - _owner(a).ctypes.data) for a in buffers
        ]
        words += [
            kernel["kernel"],
            launch.kernel.items,
            len(buffers),
            len(launch.numbers),
            *offsets,
            *launch.numbers,
        ]
    memory = b"".join(block.tobytes().ljust(size) for block, size in zip(blocks.values(), sizes, strict=True))

    emulator = [_EMULATOR, "-L", "/usr/aarch64-linux-gnu", "-cpu", machine.cpu]
    command = [*emulator, folder / "driver", "2", *image.imports]
    after = subprocess.run(
        command, input=np.int64(words).tobytes() + memory + image.code, stdout=subprocess.PIPE, check=True
    ).stdout
    for key, block in blocks.items():
        if block.flags.writeable:
            block[...] = np.frombuffer(after, block.dtype, block.size, starts[key]).reshape(block.shape)


def _owner(array):
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array
