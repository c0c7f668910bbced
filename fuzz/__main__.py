"""``python -m fuzz models 0:50000``, ``python -m fuzz graphs 0:500``, or ``python -m fuzz replay FILE``."""

import argparse
import collections
import contextlib
import importlib
import os
import signal
import sys
import time
from pathlib import Path

#: Each thread reserves address space, which counts against a child's cap.
_ONE_THREAD = ("OPENBLAS_NUM_THREADS", "POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT", "MALLOC_ARENA_MAX")
_SECONDS_BETWEEN_REPORTS = 30


def _fuzz(name, seeds, folder):
    from fuzz.supervisor import supervise

    fuzzer = importlib.import_module(f"fuzz.{name}")
    counts, start = collections.Counter(), time.monotonic()
    reported = start
    with contextlib.suppress(KeyboardInterrupt):
        for seed, outcome in supervise(fuzzer, seeds, folder):
            counts[outcome] += 1
            if outcome.endswith("FAILED"):
                print(f"seed {seed}: {outcome}; see {folder / str(seed)}.*", flush=True)
            if time.monotonic() > reported + _SECONDS_BETWEEN_REPORTS:
                reported = time.monotonic()
                print(f"to resume: {name} {seed + 1}:{seeds.stop}", flush=True)
    cases, faults = counts.total() * fuzzer.CASES_PER_SEED, sum(counts[o] for o in counts if "FAILED" in o)
    for outcome, count in sorted(counts.items()):
        print(f"{count * fuzzer.CASES_PER_SEED:7} {outcome}")
    print(f"{cases} {name}, {faults} faults, {cases / (time.monotonic() - start):.1f} a second")
    if left := seeds[counts.total() :]:
        print(f"to resume: {name} {left.start}:{left.stop}")
    return bool(faults or left)


def main():
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("command", choices=["models", "graphs", "replay"])
    parser.add_argument("what", help="a range of seeds, such as 0:1000, or the file to replay")
    parser.add_argument("--folder", type=Path, default=Path("build/fuzz"), help="for failures and the cache")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the counts are still printed
    os.environ.update(dict.fromkeys(_ONE_THREAD, "1"))
    os.environ.setdefault("ARMNN_PY_CACHE", str(arguments.folder / "cache"))
    if arguments.command == "replay":
        path = Path(arguments.what)
        fuzzer = importlib.import_module("fuzz.graphs" if path.suffix == ".graphs" else "fuzz.models")
        print(fuzzer.check(path.suffix[1:], path.read_bytes()))
        return False
    seeds = range(*map(int, arguments.what.split(":")))
    return _fuzz(arguments.command, seeds, arguments.folder / arguments.command)


sys.exit(main())
