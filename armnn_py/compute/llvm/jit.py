"""Compiles LLVM IR to object code, and loads object code into this process."""

from __future__ import annotations

import collections
import functools
import itertools
import os
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from armnn_py.compute.cache import code_key, read_entry, write_entry
from armnn_py.compute.kernel import Kernel
from armnn_py.compute.llvm.builder import llvm_source
from armnn_py.compute.llvm.machine import Machine
from armnn_py.compute.target import Target

_KEPT_LIBRARIES = 1024

#: Loaded code, by key, the most recently used last. A library is unloaded once no program holds it either.
_libraries: collections.OrderedDict[str, Any] = collections.OrderedDict()
_library_numbers = itertools.count()
_lock = threading.RLock()
if hasattr(os, "register_at_fork"):  # a child must not inherit LLVM in the middle of another thread's call
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


@functools.cache
def _target_machine(machine: Machine) -> Any:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    target = llvm.Target.from_triple(machine.triple)
    return target.create_target_machine(machine.cpu, ",".join(machine.features), 2, "pic", codemodel="small")


def _optimized(source: str, machine: Machine) -> Any:
    """Put variables in registers. Kernels come unrolled and vectorised, so LLVM's other passes only cost time."""
    module = llvm.parse_assembly(f'target triple = "{machine.triple}"\n{source}')
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_dead_code_elimination_pass()
    passes.run(
        module, llvm.create_pass_builder(_target_machine(machine), llvm.create_pipeline_tuning_options(0))
    )
    return module


def object_code(source: str, machine: Machine) -> bytes:
    """Compile IR for any machine."""
    return _target_machine(machine).emit_object(_optimized(source, machine))


def assembly(source: str, machine: Machine) -> str:
    """Give the assembly of IR, for reading."""
    return _target_machine(machine).emit_assembly(_optimized(source, machine))


@functools.cache
def _linker() -> Any:
    # JITLink keeps a library's sections together, which the small code model needs. It cannot link for Windows.
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.create_lljit_compiler(use_jit_link=sys.platform != "win32")


def load(key: str, symbols: Sequence[str], compile_code: Callable[[], bytes]) -> Any:
    """Give a library that maps symbols to addresses: from memory, from the disk cache, or compiled now."""
    with _lock:
        if key not in _libraries:
            code = read_entry("cpu", key)
            if code is None:
                write_entry("cpu", key, code := compile_code())
            builder = llvm.JITLibraryBuilder().add_object_img(code).add_current_process()
            for symbol in symbols:
                builder.export_symbol(symbol)
            _libraries[key] = builder.link(_linker(), f"library{next(_library_numbers)}")
            if len(_libraries) > _KEPT_LIBRARIES:
                _libraries.popitem(last=False)
        _libraries.move_to_end(key)
        return _libraries[key]


def load_kernels(kernels: Sequence[Kernel], target: Target, machine: Machine) -> list[Any]:
    """Give each kernel's library, whose symbol is ``kernel``. Kernels that trace alike are compiled once."""
    compiled = functools.cache(lambda source: object_code(source, machine))
    compiler = code_key(llvmlite.__version__, machine, target)

    def load_one(kernel: Kernel) -> Any:
        return load(
            code_key(compiler, kernel), ["kernel"], lambda: compiled(llvm_source(kernel, target, machine))
        )

    return [load_one(kernel) for kernel in kernels]
