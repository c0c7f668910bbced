"""Runs cases in child processes, many to a child, and keeps the file of each case that fails."""

import collections
import faulthandler
import os
import resource
import signal
import sys
import traceback

MEMORY_CAP = 2 * 2**30
_SEEDS_PER_CHILD = 1000
#: A case that waits without using the CPU is stopped after this many times its allowance.
_PATIENCE = 6


def _serve(fuzzer, seeds, folder, pipe):
    """Report each seed's outcome. The case in progress is on disk, in case this process dies of it."""
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for seed in seeds:
        signal.setitimer(signal.ITIMER_PROF, fuzzer.SECONDS)
        signal.alarm(fuzzer.SECONDS * _PATIENCE)
        extension, data = fuzzer.make(seed)
        case, log = folder / f"{seed}.{extension}", folder / f"{seed}.log"
        case.write_bytes(data)
        with log.open("w") as file:
            faulthandler.enable(file)
            for alarm in (signal.SIGPROF, signal.SIGALRM):
                faulthandler.register(alarm, file, chain=True)
            try:
                outcome = fuzzer.check(extension, data)
            except Exception:
                traceback.print_exc(file=file)
                outcome = "FAILED"
        if outcome != "FAILED":
            case.unlink()
            log.unlink()
        print(f"{extension} {outcome}", file=pipe, flush=True)


def _outcomes(fuzzer, seeds, folder):
    """Give the outcomes of one child. If it dies, that is the outcome of its last case."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.close(reading)
            _serve(fuzzer, seeds, folder, os.fdopen(writing, "w"))
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(0)
    os.close(writing)
    count = 0
    with os.fdopen(reading) as pipe:
        try:
            for line in pipe:
                count += 1
                yield line.strip()
        except (KeyboardInterrupt, GeneratorExit):
            os.kill(child, signal.SIGKILL)
            raise
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if count < len(seeds):
        yield f"died of {signal.Signals(-status).name if status < 0 else 'an exit'} FAILED"


def supervise(fuzzer, seeds, folder):
    """Give each seed with its outcome. That of a fault ends with FAILED, and its files stay in the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    fuzzer.prepare()
    left = collections.deque(seeds)
    while left:
        sys.stdout.flush()
        for outcome in _outcomes(fuzzer, list(left)[:_SEEDS_PER_CHILD], folder):
            yield left.popleft(), outcome
