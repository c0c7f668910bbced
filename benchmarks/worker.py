"""One engine with one model, in a process of its own. It imports as little as it can, being timed.

Usage: python -m benchmarks.worker ENGINE MODEL THREADS INPUTS.npz OUTPUTS.npz

It prints a line of JSON after the first result. Each line that it then reads is the length of a round in
seconds, and is answered with a line of JSON.
"""

from __future__ import annotations

import json
import os
import resource
import sys
import time

import numpy as np

from benchmarks.engines import Run, loader

_FEWEST_RUNS = 3


def peak_bytes() -> int:
    """Give the most resident memory that this process has had."""
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with open("/proc/self/status") as status:  # on Linux, ru_maxrss starts at the parent's
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM:"))


def time_round(run: Run, seconds: float) -> float:
    """Give the median latency, after runs that wake the threads and fill the caches."""
    warm = time.perf_counter() + seconds / 5
    while time.perf_counter() < warm:
        run()
    stamps = [time.perf_counter()]
    while len(stamps) <= _FEWEST_RUNS or stamps[-1] < stamps[0] + seconds:
        run()
        stamps.append(time.perf_counter())
    return float(np.median(np.diff(stamps)))


def main(engine: str, model: str, threads: str, inputs_path: str, outputs_path: str) -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # engines print notices of their own
    load = loader(engine)
    inputs = list(np.load(inputs_path).values())
    start = time.monotonic()
    run = load(model, inputs, int(threads))
    outputs = run()
    end = time.monotonic()
    np.savez(outputs_path, *outputs)
    print(json.dumps({"load": end - start, "first_result_at": end}), file=answers, flush=True)
    for line in sys.stdin:
        latency = time_round(run, float(line))
        print(json.dumps({"latency": latency, "peak_bytes": peak_bytes()}), file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
