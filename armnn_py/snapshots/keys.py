"""All that a snapshot depends on, besides the model and its inputs' shapes."""

from __future__ import annotations

import functools
import os
import sys
import time
from collections.abc import Iterator

import numpy as np
from numpy._core._multiarray_umath import __cpu_features__

from armnn_py.calling.defaults import registered_ids
from armnn_py.calling.settings import Settings
from armnn_py.limits import Limits, current_limits
from armnn_py.native.cores import usable_threads

_CPU_FIELDS = {"vendor_id", "model name", "flags", "Features", "CPU implementer", "CPU part"}
_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_IMPORTED_AT = time.time()


def circumstances(settings: Settings) -> str | None:
    """Describe the settings, the package and the CPU; or give ``None`` if snapshots do not apply.

    Only plainly right settings pass, so that a wrong one is reported as it is with an empty cache.
    """
    backends, threads, shapes = settings.backends, settings.threads, settings.input_shapes
    applies = (
        sys.platform == "linux"
        and type(backends) in (list, tuple)
        and tuple(backends) in (("CpuAcc",), ("CpuAcc", "CpuRef"))
        and registered_ids.isdisjoint(backends)
        and (threads is None or (type(threads) is int and threads >= 1))
        and type(settings.fast_math) is bool
        and (shapes is None or (type(shapes) is dict and all(map(_is_plain_shape, shapes, shapes.values()))))
        and not settings.backend_options
        and isinstance(settings.limits, Limits | None)
    )
    if not applies or not (installation := _installation()):
        return None
    cores = usable_threads(threads)
    limits = settings.limits or current_limits()
    return repr((installation, tuple(backends), cores, settings.fast_math, shapes or {}, limits))


def _is_plain_shape(name: object, shape: object) -> bool:
    return type(name) is str and isinstance(shape, list | tuple) and all(type(size) is int for size in shape)


@functools.cache
def _installation() -> str | None:
    try:
        sources, cpu = sorted(_sources(_PACKAGE)), _cpu()
    except OSError:
        return None
    if not sources or not cpu:  # a frozen application has no source to tell its versions apart
        return None
    # NumPy asks the CPU itself, which under an emulator has less than the system says.
    return repr((sources, cpu, __cpu_features__, sys.version_info[:2], np.__version__))


def _sources(folder: str) -> Iterator[tuple[str, int, int]]:
    """Tell the package's files apart as Python does for bytecode, by size and time; reading them is slow."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(".py"):
                status = entry.stat()
                if _IMPORTED_AT < status.st_ctime <= time.time():
                    raise OSError("the package was upgraded, so this process may be running older code")
                yield entry.path, status.st_size, int(status.st_mtime)
            elif entry.name != "__pycache__" and entry.is_dir():
                yield from _sources(entry.path)


def _cpu() -> list[str]:
    """Describe the first core. Linux offers only the features that all cores have."""
    with open("/proc/cpuinfo", encoding="ascii", errors="replace") as file:
        first = iter(lambda: file.readline().strip(), "")
        return [line for line in first if line.partition(":")[0].strip() in _CPU_FIELDS]
