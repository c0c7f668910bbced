"""The parent's end of a worker."""

from __future__ import annotations

import json
import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
_PATIENCE_SECONDS = 600


class EngineError(Exception):
    """An engine crashed, hung or gave wrong outputs."""


class EngineProcess:
    """An engine that has given its first result. It is stopped between its rounds.

    Engines keep threads spinning after a run, and those would take cores from the other engine's round.
    """

    def __init__(self, engine: str, model: Path, threads: int, folder: Path) -> None:
        """Run on ``inputs.npz`` in ``folder``, which also holds the caches: a new folder is a cold start."""
        self.engine = engine
        self._log = folder / f"{engine}.log"
        outputs = folder / "outputs.npz"
        arguments = [engine, model.resolve(), threads, folder / "inputs.npz", outputs]
        caches = {name: str(folder / name) for name in ("ARMNN_PY_CACHE", "POCL_CACHE_DIR")}
        started = time.monotonic()  # the clock is the same in every process
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "benchmarks.worker", *map(str, arguments)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=ROOT,
                env={**os.environ, **caches},
            )
        try:
            answer = self._answer()
        except BaseException:
            self.close()
            raise
        #: Seconds from the imported engine to the first result.
        self.load: float = answer["load"]
        #: Seconds from starting Python to the first result.
        self.first_result: float = answer["first_result_at"] - started
        with np.load(outputs) as archive:
            self.outputs = list(archive.values())
        self.latencies: list[float] = []
        self.peak_bytes = 0

    def time_round(self, seconds: float) -> None:
        """Let the engine run for about ``seconds``, and note its median latency."""
        assert self.process.stdin
        self.process.send_signal(signal.SIGCONT)
        os.write(self.process.stdin.fileno(), f"{seconds}\n".encode())
        answer = self._answer()
        self.latencies.append(answer["latency"])
        self.peak_bytes = answer["peak_bytes"]

    def _answer(self) -> dict[str, Any]:
        assert self.process.stdout
        if not select.select([self.process.stdout], [], [], _PATIENCE_SECONDS)[0]:
            raise EngineError(f"{self.engine} gave no answer in {_PATIENCE_SECONDS} s")
        line = self.process.stdout.readline()
        if not line:
            status = self.process.wait()
            last = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise EngineError(f"{self.engine} ended with status {status}: {last}")
        self.process.send_signal(signal.SIGSTOP)
        return json.loads(line)

    def close(self) -> None:
        """End the process, in order if it can be, so that it finishes writing its cache."""
        self.process.send_signal(signal.SIGCONT)
        try:
            self.process.communicate(timeout=30)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.communicate()
