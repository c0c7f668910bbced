"""Measures a model's latency and the process's memory."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable

import numpy as np

from armnn_py.analysis.preparing import Progress, silent

_FEWEST_RUNS = 5
_SECONDS_BETWEEN_REPORTS = 0.2


def time_runs(
    run: Callable[[], object], iterations: int | None, seconds: float = 0, progress: Progress = silent
) -> list[float]:
    """Time a number of calls; or, without one, as many as fit in ``seconds``."""
    times: list[float] = []
    started = reported = now = time.perf_counter()
    while len(times) < (iterations or _FEWEST_RUNS) or (not iterations and now - started < seconds):
        before = time.perf_counter()
        run()
        now = time.perf_counter()
        times.append(now - before)
        if now - reported > _SECONDS_BETWEEN_REPORTS:
            reported = now
            progress("Running", len(times), iterations or int(len(times) * seconds / (now - started)) + 1)
    return times


def percentiles(times: list[float]) -> dict[str, float]:
    """Describe the spread of timings."""
    points = np.percentile(times, [0, 50, 90, 99, 100]).tolist()
    return dict(zip(("min", "p50", "p90", "p99", "max"), points, strict=True))


def peak_memory() -> int | None:
    """Give the most bytes that this process has had in RAM, where the system tells."""
    if sys.platform == "win32":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
