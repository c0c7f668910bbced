"""Loads kernels into this process, through the caches."""

from __future__ import annotations

import collections
import concurrent.futures
import contextlib
import functools
import itertools
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from armnn_py.cache import read_entry, write_entry
from armnn_py.compute.fingerprint import code_key
from armnn_py.compute.kernel import Kernel
from armnn_py.compute.llvm.builder import llvm_source
from armnn_py.compute.llvm.compiler import object_code
from armnn_py.compute.llvm.machine import Machine
from armnn_py.compute.target import Target
from armnn_py.lifecycle import critical_section

_KEPT_LIBRARIES = 1024
#: A linker keeps some memory for each library that it ever had, until all are gone; so new ones take over.
_LIBRARIES_PER_LINKER = 256
#: Tracing is in Python, and cannot keep more compilers than this busy.
_MOST_COMPILERS = 4

#: Loaded code, by key, the most recently used last. A library is unloaded once no program holds it either.
_libraries: collections.OrderedDict[str, Any] = collections.OrderedDict()
_library_numbers = itertools.count()
_lock = threading.RLock()


@functools.lru_cache(maxsize=1)
def _linker(generation: int) -> Any:
    # JITLink keeps a library's sections together, as the small code model needs. It is not for Windows.
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.create_lljit_compiler(use_jit_link=sys.platform != "win32")


def _link(key: str, code: bytes, symbols: Sequence[str]) -> Any:
    builder = llvm.JITLibraryBuilder().add_object_img(code).add_current_process()
    for symbol in symbols:
        builder.export_symbol(symbol)
    number = next(_library_numbers)
    linker = _linker(number // _LIBRARIES_PER_LINKER)
    _libraries[key] = library = builder.link(linker, f"library{number}")
    library.linker = linker  # which has to outlast it
    library.code = code  # for snapshots
    if len(_libraries) > _KEPT_LIBRARIES:
        _libraries.popitem(last=False)
    return library


def _start(compilers: concurrent.futures.Executor, compile_code: Callable[[], bytes]) -> Callable[[], bytes]:
    """Start compiling on another thread, if there can be one, and give a function that waits for the code."""
    try:
        return compilers.submit(compile_code).result
    except RuntimeError:  # the system has no more threads, or the interpreter is exiting
        return compile_code


def load(
    sources: Mapping[str, Callable[[], str]], symbols: Sequence[str], machine: Machine, threads: int = 1
) -> dict[str, Any]:
    """Give each key's library, a map of symbols to addresses: from memory, from disk, or compiled now."""
    loaded: dict[str, Any] = {}
    with critical_section(), _lock, contextlib.ExitStack() as cleanup:
        compiling: dict[str, Any] = {}  # by source, so that kernels which trace alike are compiled once
        missing, compilers = {}, None
        for key, write_source in sources.items():
            if key in _libraries:
                _libraries.move_to_end(key)
                loaded[key] = _libraries[key]
            elif (code := read_entry("cpu", key)) is not None:
                loaded[key] = _link(key, code, symbols)
            else:
                if compilers is None:
                    compilers = concurrent.futures.ThreadPoolExecutor(min(threads, _MOST_COMPILERS))
                    cleanup.callback(compilers.shutdown, cancel_futures=True)
                source = write_source()
                if source not in compiling:
                    compiling[source] = _start(compilers, functools.partial(object_code, source, machine))
                missing[key] = compiling[source]
        for key, finish in missing.items():
            write_entry("cpu", key, code := finish())
            loaded[key] = _link(key, code, symbols)
    return loaded


def load_kernels(kernels: Sequence[Kernel], target: Target, machine: Machine) -> list[Any]:
    """Give each kernel's library, whose symbol is ``kernel``."""
    compiler = code_key(llvmlite.__version__, machine, target)
    keys = [code_key(compiler, kernel.identity) for kernel in kernels]
    sources = {
        key: functools.partial(llvm_source, k, target, machine) for key, k in zip(keys, kernels, strict=True)
    }
    loaded = load(sources, ["kernel"], machine, target.cores)
    return [loaded[key] for key in keys]
