"""Operators whose output's shape depends on the values of their input.

A backend sees only concrete shapes, so these choose their positions while the network is specialised.
When inputs decide the choice, the network is thus specialised again for each new value of them.
"""

from __future__ import annotations

import math

import numpy as np

from armnn_py.formats.onnx.nodes import Call
from armnn_py.formats.onnx.table import converts
from armnn_py.formats.onnx.values import Tensor, check_table, choose, require


def _values(x: Tensor) -> np.ndarray:
    check_table(x.size)
    return x.value()


@converts("NonZero")
def non_zero(call: Call, x: Tensor) -> Tensor:
    return call.constant(np.argwhere(_values(x)).T, np.int64)


@converts("Compress")
def compress(call: Call, x: Tensor, condition: Tensor, *, axis: int | None = None) -> Tensor:
    x, axis = (x.flatten(), 0) if axis is None else (x, x.axis(axis))
    return x.gather(np.flatnonzero(_values(condition)[: x.shape[axis]]), axis)


@converts("Unique")
def unique(call: Call, x: Tensor, *, axis: int | None = None, sorted: int = 1) -> list[Tensor]:
    axis = None if axis is None else x.axis(axis)
    _, firsts, inverse, counts = np.unique(
        _values(x), return_index=True, return_inverse=True, return_counts=True, axis=axis
    )
    order = np.arange(len(firsts)) if sorted else np.argsort(firsts)
    tables = (firsts[order], np.argsort(order)[inverse.ravel()], counts[order])
    y = x.flatten().gather(tables[0]) if axis is None else x.gather(tables[0], axis)
    return [y, *(call.constant(table, np.int64) for table in tables)]


@converts("NonMaxSuppression")
def non_max_suppression(
    call: Call,
    boxes: Tensor,
    scores: Tensor,
    most: Tensor | None = None,
    overlap: Tensor | None = None,
    lowest_score: Tensor | None = None,
    *,
    center_point_box: int = 0,
) -> Tensor:
    batch, _, count = scores.shape
    require(boxes.shape == (batch, count, 4), f"the boxes {boxes.slot.info} do not fit {scores.slot.info}")
    limit, most_overlap = _number(most, 0), _number(overlap, 0)
    first, second = np.split(_values(boxes), 2, axis=-1)
    if choose((0, 1), center_point_box, "center_point_box"):
        first, second = first - second / 2, first + second / 2
    lows, highs, confidences = np.minimum(first, second), np.maximum(first, second), _values(scores)
    eligible = confidences > _number(lowest_score, -math.inf)
    rows = []
    for image, label in np.argwhere(eligible.any(axis=-1)).tolist():
        candidates = np.flatnonzero(eligible[image, label])
        candidates = candidates[np.argsort(-confidences[image, label, candidates], kind="stable")]
        kept = _suppress(lows[image], highs[image], candidates, limit, most_overlap)
        rows += [(image, label, box) for box in kept]
    return call.constant(np.reshape(rows, (-1, 3)), np.int64)


def _number(x: Tensor | None, absent: float) -> float:
    return x.item() if x and x.size else absent


def _suppress(
    lows: np.ndarray, highs: np.ndarray, candidates: np.ndarray, limit: float, most_overlap: float
) -> list[int]:
    """Keep the best candidate, drop those that overlap it, and repeat."""
    areas = np.prod(highs - lows, axis=-1)
    kept: list[int] = []
    while len(candidates) and len(kept) < limit:
        best, rest = candidates[0], candidates[1:]
        kept.append(best)
        sides = np.minimum(highs[best], highs[rest]) - np.maximum(lows[best], lows[rest])
        common = np.prod(np.maximum(sides, 0), axis=-1)
        candidates = rest[~(common / (areas[best] + areas[rest] - common) > most_overlap)]
    return kept
