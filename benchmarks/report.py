"""Results as Markdown and as JSON."""

from __future__ import annotations

import dataclasses
import importlib.metadata
import json
import platform
import re
import statistics
from collections.abc import Sequence
from pathlib import Path

import llvmlite.binding

from benchmarks.engines import DISTRIBUTIONS
from benchmarks.measure import Result, Settings

#: The heading of each measure of starting up, and what it is multiplied by to be shown.
_START_UP = {
    "cold_load": ("load, empty cache (ms)", 1e3),
    "warm_load": ("load, warm cache (ms)", 1e3),
    "first_result": ("start to first result (ms)", 1e3),
    "cold_peak_bytes": ("peak memory, empty cache (MB)", 1e-6),
    "warm_peak_bytes": ("peak memory, warm cache (MB)", 1e-6),
}


def chip() -> str:
    """Name the processor as its maker does, and as LLVM does."""
    cpuinfo = Path("/proc/cpuinfo")
    found = re.search(r"^model name\s*: (.+)", cpuinfo.read_text() if cpuinfo.exists() else "", re.M)
    return f"{found[1] if found else platform.machine()} ({llvmlite.binding.get_host_cpu_name()})"


def geometric_means(results: Sequence[Result]) -> dict[str, float]:
    """Give the mean of our figure over the peer's, for each measure."""
    timed = [result for result in results if not result.problem]
    measures = timed[0].ours if timed else ()
    return {m: statistics.geometric_mean(r.ours[m] / r.peer[m] for r in timed) for m in measures}


def as_json(results: Sequence[Result], settings: Settings) -> str:
    """Give every figure, in seconds and bytes."""
    content = {
        "chip": chip(),
        "versions": _versions(),
        "settings": dataclasses.asdict(settings),
        "results": [dataclasses.asdict(result) for result in results],
        "geometric_means": geometric_means(results),
    }
    return json.dumps(content, indent=2) + "\n"


def as_markdown(results: Sequence[Result], settings: Settings) -> str:
    """Give a table of latencies, one of starting up if that was measured, and the failures."""
    timed = [result for result in results if not result.problem]
    versions = ", ".join(f"{name} {version}" for name, version in _versions().items())
    parts = [f"{settings.backend}, threads: {settings.threads}, on {chip()}; {versions}."]
    if timed:
        parts.append(_latency_table(timed))
    if timed and not settings.latency_only:
        key = "Each cell is ours / the peer's = their ratio. Loading includes the first run."
        parts += [key, _start_up_table(timed)]
    parts += [f"**{result.model} failed:** {result.problem}" for result in results if result.problem]
    return "\n\n".join(parts) + "\n"


def _versions() -> dict[str, str]:
    return {name: importlib.metadata.version(name) for name in DISTRIBUTIONS}


def _latency_table(results: Sequence[Result]) -> str:
    rows = [["model", "peer", "ours (ms)", "peer (ms)", "ratio", "over the rounds"]]
    for result in results:
        ours, peer = result.ours["latency"], result.peer["latency"]
        spread = f"{min(result.round_ratios):.2f}–{max(result.round_ratios):.2f}"
        times = [f"{1e3 * seconds:.4g}" for seconds in (ours, peer)]
        rows.append([result.model, result.peer_name, *times, f"{ours / peer:.2f}", spread])
    return _table([*rows, ["geometric mean", "", "", "", f"{geometric_means(results)['latency']:.2f}", ""]])


def _start_up_table(results: Sequence[Result]) -> str:
    rows = [["model", *(heading for heading, _ in _START_UP.values())]]
    for result in results:
        pairs = [(result.ours[m] * unit, result.peer[m] * unit) for m, (_, unit) in _START_UP.items()]
        rows.append([result.model, *(f"{ours:.0f} / {peer:.0f} = {ours / peer:.2f}" for ours, peer in pairs)])
    means = geometric_means(results)
    return _table([*rows, ["geometric mean", *(f"{means[measure]:.2f}" for measure in _START_UP)]])


def _table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
