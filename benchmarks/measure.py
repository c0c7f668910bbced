"""Measures one case: outputs first, then latency in interleaved rounds, then starting up."""

from __future__ import annotations

import contextlib
import statistics
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from benchmarks.cases import Case
from benchmarks.engines import PEERS
from benchmarks.process import EngineError, EngineProcess

_WARM_STARTS = 3


@dataclass(frozen=True)
class Settings:
    backend: str
    threads: int
    rounds: int
    round_seconds: float
    latency_only: bool
    #: The engine to measure against, if not the usual one for the format.
    rival: str | None = None


@dataclass
class Result:
    """Seconds and bytes by name, for us and for the peer; or why there are none."""

    model: str
    peer_name: str
    ours: dict[str, float] = field(default_factory=dict)
    peer: dict[str, float] = field(default_factory=dict)
    #: Our latency over the peer's in each round, which shows how noisy the machine was.
    round_ratios: list[float] = field(default_factory=list)
    problem: str | None = None


def measure(case: Case, settings: Settings) -> Result:
    """Measure a case. Outputs that are out of tolerance are reported, and not timed."""
    result = Result(case.name, settings.rival or PEERS[case.path.suffix])
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "inputs.npz"), *case.inputs)

        def start(engine: str) -> contextlib.closing[EngineProcess]:
            return contextlib.closing(EngineProcess(engine, case.path, settings.threads, Path(folder)))

        try:
            with start(settings.backend) as ours, start(result.peer_name) as peer:
                if problem := case.judge(ours.outputs, peer.outputs):
                    raise EngineError(problem)
                _interleave(ours, peer, settings)
            result.round_ratios = [a / b for a, b in zip(ours.latencies, peer.latencies, strict=True)]
            result.ours["latency"] = statistics.median(ours.latencies)
            result.peer["latency"] = statistics.median(peer.latencies)
            if not settings.latency_only:
                starts: list[EngineProcess] = []
                for engine in [ours.engine, peer.engine] * _WARM_STARTS:
                    with start(engine) as process:
                        process.time_round(0)
                        starts.append(process)
                result.ours |= _start_up(ours, starts[0::2])
                result.peer |= _start_up(peer, starts[1::2])
        except EngineError as error:
            return Result(case.name, result.peer_name, problem=str(error))
    return result


def _interleave(ours: EngineProcess, peer: EngineProcess, settings: Settings) -> None:
    for index in range(settings.rounds):
        for process in (peer, ours) if index % 2 else (ours, peer):
            process.time_round(settings.round_seconds)


def _start_up(cold: EngineProcess, warm: list[EngineProcess]) -> dict[str, float]:
    return {
        "cold_load": cold.load,
        "warm_load": statistics.median(process.load for process in warm),
        "first_result": statistics.median(process.first_result for process in warm),
        "cold_peak_bytes": cold.peak_bytes,
        "warm_peak_bytes": statistics.median(process.peak_bytes for process in warm),
    }
