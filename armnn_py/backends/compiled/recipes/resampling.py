"""Layers that find their input by small tables made at load: padding, resizing, and blocks in the batch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from armnn_py import layers
from armnn_py.backends.compiled.cookbook import recipe
from armnn_py.backends.compiled.plan import Plan
from armnn_py.backends.compiled.recipes.indexing import launch_gather
from armnn_py.backends.compiled.views import copy_padded, indexable, map_merged, table_along
from armnn_py.compute.kernels import lookup
from armnn_py.compute.operand import Operand
from armnn_py.compute.result import Formula, Result
from armnn_py.graph import Layer


def _too_large(layer: Layer[Any]) -> str | None:
    """The tables hold int32, and a position that wrapped would read outside the tensor."""
    if any(slot.info.size >= 2**31 for slot in layer.inputs):
        return "its input has 2**31 elements or more"
    return None


def _resample(
    plan: Plan, formula: Formula, x: Operand, tables: Mapping[int, Sequence[np.ndarray]], result: Result
) -> None:
    """Map a formula that takes some tables for each axis that changes. The other axes are walked in step."""
    shape = result.shape
    source = indexable(
        x, shape, {axis: axis for axis in range(len(shape)) if axis not in tables}, list(tables)
    )
    operands = [table_along(plan, table, axis, shape) for axis in tables for table in tables[axis]]
    is_gathered = any(np.prod(shape[axis + 1 :]) < 4 for axis in tables)
    map_merged(
        plan, formula, [source, *operands], result, (0.3 + 0.1 * len(operands)) * (4 if is_gathered else 1)
    )


@recipe(layers.PadLayer, refusal=_too_large)
def pad(plan: Plan, layer: layers.PadLayer) -> None:
    d, x = layer.descriptor, plan.inputs[0]
    if d.mode is layers.PaddingMode.CONSTANT:
        return copy_padded(plan, x, d.padding, layer.stored_value, plan.result)
    tables = {
        axis: [np.pad(np.arange(x.shape[axis], dtype=np.int32), padding, d.mode.value)]  # type: ignore[call-overload]
        for axis, padding in enumerate(d.padding)
        if any(padding)
    }
    return _resample(plan, Formula(lookup.remapped), x, tables, plan.result)


def _nearest(positions: np.ndarray, size: int, d: layers.ResizeDescriptor) -> list[np.ndarray]:
    return [np.floor(positions + 0.5 * d.align_corners).clip(0, size - 1).astype(np.int32)]


def _neighbours(positions: np.ndarray, size: int, d: layers.ResizeDescriptor) -> list[np.ndarray]:
    positions = (positions - 0.5 * d.half_pixel_centers).clip(0, size - 1)
    low, high = np.floor(positions), np.ceil(positions)
    return [low.astype(np.int32), high.astype(np.int32), (positions - low).astype(np.float32)]


@recipe(layers.ResizeLayer, refusal=_too_large)
def resize(plan: Plan, layer: layers.ResizeLayer) -> None:
    d, x, result = layer.descriptor, plan.inputs[0], plan.result
    blends = d.method is layers.ResizeMethod.BILINEAR
    rows, columns = d.layout.parts(range(4))[1]
    tables = {}
    for axis, step in zip((rows, columns), layer.steps, strict=True):
        centres = np.arange(result.shape[axis]) + 0.5 * d.half_pixel_centers
        positions = (centres * np.float64(step)).astype(np.float32).astype(np.float64)
        tables[axis] = (_neighbours if blends else _nearest)(positions, x.shape[axis], d)
    formula = Formula(lookup.interpolated if blends else lookup.remapped)

    # Short pixels fill vectors badly. So the few rows of the input are widened first, and the many rows of
    # the output are then made from whole rows, in full vectors.
    pixel = x.shape[-1] if columns < 3 else 1
    is_ragged = pixel % plan.target.vector_lanes and pixel < 4 * plan.target.vector_lanes
    if is_ragged and result.shape[rows] >= 2 * x.shape[rows] and not plan.target.is_gpu:
        shape = [x.shape[axis] if axis == rows else size for axis, size in enumerate(result.shape)]
        wide = plan.scratch(shape) if blends else plan.scratch(shape, x.element)
        _resample(plan, formula, x, {columns: tables.pop(columns)}, Result.into(wide))
        x = wide
    _resample(plan, formula, x, tables, result)


@recipe(layers.SpaceToBatchNdLayer, refusal=_too_large)
def space_to_batch_nd(plan: Plan, layer: layers.SpaceToBatchNdLayer) -> None:
    """The batch is seen as ``[*block, images]``. Padding is an index out of range: a real zero."""
    d, x = layer.descriptor, plan.inputs[0]
    _, space, channel = d.layout.parts(range(len(x.shape)))
    result, first = plan.result.split(0, (*d.block_shape, x.shape[0])), len(space)
    indices = []
    for place, (axis, block, (before, _)) in enumerate(zip(space, d.block_shape, d.padding, strict=True)):
        positions = np.arange(result.shape[first + axis] * block).reshape(-1, block) - before
        table = plan.constant(np.where(positions < 0, x.shape[axis], positions).astype(np.int32))
        indices.append(indexable(table, result.shape, {first + axis: 0, place: 1}, []))
    launch_gather(
        plan, indexable(x, result.shape, {first: 0, first + channel: channel}, space), indices, result
    )


@recipe(layers.BatchToSpaceNdLayer, refusal=_too_large)
def batch_to_space_nd(plan: Plan, layer: layers.BatchToSpaceNdLayer) -> None:
    """The batch is seen as ``[*block, images]``; tables give each pixel's block and its place in it."""
    d, shape = layer.descriptor, plan.result.shape
    _, space, channel = d.layout.parts(range(len(shape)))
    x, first = plan.inputs[0].split(0, (*d.block_shape, shape[0])), len(space)
    indexed, tables = list[int](), list[Operand]()
    for place, (axis, block, (crop, _)) in enumerate(zip(space, d.block_shape, d.crops, strict=True)):
        positions = np.arange(crop, crop + shape[axis], dtype=np.int32)
        indexed += [first + axis, place]
        tables += [table_along(plan, table, axis, shape) for table in np.divmod(positions, block)]
    source = indexable(x, shape, {0: first, channel: first + channel}, indexed)
    map_merged(plan, Formula(lookup.remapped), [source, *tables], plan.result, cycles=0.5)
