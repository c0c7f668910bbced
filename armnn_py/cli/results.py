"""What ``armnn-py run`` says about a model's outputs: as data for JSON, and that data for people."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from armnn_py.cli.terminal import console, say
from armnn_py.errors import InvalidArgumentError
from armnn_py.files.labels import Labels
from armnn_py.runtime.summary import printable
from armnn_py.tensor import TensorInfo

_VALUES_SHOWN = 16
_ROWS_SHOWN = 8
_BAR_WIDTH = 24


def describe_outputs(
    infos: Mapping[str, TensorInfo], arrays: Sequence[np.ndarray], labels: Labels | None, top: int
) -> list[dict[str, Any]]:
    """Describe each output, with the ``top`` classes of those that hold a score for each."""
    described = []
    labelled = False
    for (name, info), array in zip(infos.items(), arrays, strict=True):
        values = info.dequantize(array) if info.is_quantized else array
        finite = values[np.isfinite(values)]
        entry = {
            "name": name,
            "dtype": str(info.data_type),
            "shape": list(array.shape),
            "first_values": [_number(value) for value in values.flat[:_VALUES_SHOWN]],
            "range": [finite.min().item(), finite.max().item()] if finite.size else None,
            "not_finite": values.size - finite.size,
        }
        if info.is_real and (rows := _score_rows(values)) is not None:
            names = labels.for_classes(rows.shape[1]) if labels else None
            labelled |= names is not None
            if names or (len(infos) == 1 and len(rows) == 1):
                entry["top"] = [_top_classes(row, names, top) for row in rows]
        described.append(entry)
    if labels and labels.must_fit and not labelled:
        outputs = ", ".join(f"{name!r} {info}" for name, info in infos.items())
        raise InvalidArgumentError(
            f"{labels.source} has {len(labels.names)} labels, but no output has a score for each: {outputs}"
        )
    return described


def _score_rows(values: np.ndarray) -> np.ndarray | None:
    """Give ``[batch, classes]``, if the tensor is that but for axes of one."""
    batch, *rest = values.shape if values.ndim > 1 else (1, values.size)
    classes = math.prod(rest)
    return values.reshape(batch, classes) if batch and classes > 1 and classes in rest else None


def _top_classes(scores: np.ndarray, names: Sequence[str] | None, count: int) -> list[dict[str, Any]]:
    best = np.argsort(-scores, kind="stable")[:count].tolist()
    return [{"index": i, "label": names[i] if names else None, "score": _number(scores[i])} for i in best]


def _number(value: np.generic) -> Any:
    """Give a value that JSON can hold: NaN and the infinities become strings."""
    return value.item() if np.isfinite(value) else str(value)


def _shown(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def print_report(report: Mapping[str, Any]) -> None:
    """Print the inputs, the outputs with their top classes, and where the model ran."""
    terminal = console()
    if report["summary"]:
        say(*report["summary"].split("\n"), "")
    for entry in report["inputs"]:
        say(f"input {entry['name']}: {entry['dtype']}{entry['shape']} from {entry['source']}")
    for entry in report["outputs"]:
        extent = ", from {} to {}".format(*map(_shown, entry["range"])) if entry["range"] else ""
        broken = f", {entry['not_finite']} not finite" if entry["not_finite"] else ""
        say(f"output {entry['name']}: {entry['dtype']}{entry['shape']}{extent}{broken}")
        if report["detections"] is not None:
            continue
        if "top" in entry:
            _print_classes(terminal, entry)
        else:
            more = " ..." if math.prod(entry["shape"]) > _VALUES_SHOWN else ""
            say(f"  {' '.join(map(_shown, entry['first_values']))}{more}")
    for found in report["detections"] or ():
        box = "top {:.2f}, left {:.2f}, bottom {:.2f}, right {:.2f}".format(*found["box"])
        say(f"  {found['score']:.3f}  {found['label'] or found['index']}: {box}")
    if report["saved"]:
        say(f"saved the outputs in {report['saved']}")
    times = f"loading {report['load_seconds']:.2f} s, first run {1e3 * report['first_run_seconds']:.2f} ms"
    if later := report["later_runs_seconds"]:
        times += f", median of the others {1e3 * later['p50']:.3f} ms"
    backends = " and ".join(report["backends"]) or "no backend"
    terminal.print(printable(f"ran on {backends}; {times}"), style="dim", soft_wrap=True)


def _print_classes(terminal: Any, entry: Mapping[str, Any]) -> None:
    from rich.table import Table

    lowest, highest = entry["range"] or (-1, -1)
    are_shares = lowest >= 0 and highest <= 1 and not entry["not_finite"]
    block = "#" if terminal.options.ascii_only else "█"
    for classes in entry["top"][:_ROWS_SHOWN]:
        table = Table(box=None)
        table.add_column("class", justify="right")
        table.add_column("label")
        table.add_column("score", justify="right")
        table.add_column(style="cyan")
        for rank, found in enumerate(classes):
            score = f"{found['score']:.3f}" if are_shares else _shown(found["score"])
            bar = block * round(found["score"] * _BAR_WIDTH) if are_shares else ""
            label = printable(found["label"] or "-")
            table.add_row(str(found["index"]), label, score, bar, style=None if rank else "bold")
        terminal.print(table)
    if len(entry["top"]) > _ROWS_SHOWN:
        terminal.print(f"  and {len(entry['top']) - _ROWS_SHOWN} more rows, which --json shows")
