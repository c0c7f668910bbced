"""Layers that only move elements: each is a copy between strided views."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from armnn_py import layers
from armnn_py.backends.compiled.cookbook import recipe
from armnn_py.backends.compiled.images import channels_last
from armnn_py.backends.compiled.plan import Plan
from armnn_py.backends.compiled.views import box, fill, squeezed, stepping
from armnn_py.compute.kernels.map import Copy
from armnn_py.compute.result import Result
from armnn_py.graph import ConstantLayer, Layer


@recipe(ConstantLayer, fuses=False)
def constant(plan: Plan, layer: ConstantLayer) -> None:
    plan.copy(plan.constant(layer.descriptor.tensor), plan.result)


@recipe(layers.ReshapeLayer, layers.ReinterpretLayer, fuses=False)
def view(plan: Plan, layer: Layer[Any]) -> None:
    """The runtime makes the output share the input's bytes where it can, which leaves nothing to do."""
    destination = plan.result.destination.plain()
    if destination.buffer.parent is None:
        plan.copy(plan.inputs[0].plain().reshaped(destination.shape), Result.into(destination))


@recipe(layers.FillLayer)
def fill_with_value(plan: Plan, layer: layers.FillLayer) -> None:
    fill(plan, layer.stored_value, plan.result)


@recipe(layers.ShapeLayer)
def shape(plan: Plan, layer: layers.ShapeLayer) -> None:
    fill(plan, np.array(layer.inputs[0].shape), plan.result)


@recipe(layers.RankLayer)
def rank(plan: Plan, layer: layers.RankLayer) -> None:
    fill(plan, layer.inputs[0].info.rank, plan.result)


@recipe(layers.TransposeLayer, layers.PermuteLayer)
def transpose(plan: Plan, layer: layers.TransposeLayer | layers.PermuteLayer) -> None:
    plan.copy(plan.inputs[0].transposed(layer.axes), plan.result)


@recipe(layers.ReverseLayer)
def reverse(plan: Plan, layer: layers.ReverseLayer) -> None:
    x = plan.inputs[0]
    for axis in layer.descriptor.axes:
        x = x.sliced(axis, x.shape[axis] - 1, x.shape[axis], -1)
    plan.copy(x, plan.result)


@recipe(layers.ChannelShuffleLayer)
def channel_shuffle(plan: Plan, layer: layers.ChannelShuffleLayer) -> None:
    x, groups = plan.inputs[0], layer.descriptor.groups
    axis = layer.descriptor.axis % len(x.shape)
    members = x.shape[axis] // groups
    grouped = x.split(axis, (groups, members))
    plan.copy(grouped.moved(axis, axis + 1), plan.result.split(axis, (members, groups)))


@recipe(layers.SliceLayer)
def slice_box(plan: Plan, layer: layers.SliceLayer) -> None:
    plan.copy(box(plan.inputs[0], layer.descriptor.begin, layer.descriptor.size), plan.result)


@recipe(layers.StridedSliceLayer)
def strided_slice(plan: Plan, layer: layers.StridedSliceLayer) -> None:
    ranges = layer.ranges
    x = box(plan.inputs[0], [r.start for r in ranges], [len(r) for r in ranges], [r.step for r in ranges])
    plan.copy(squeezed(x), squeezed(plan.result))


@recipe(layers.SplitterLayer, fuses=False)
def splitter(plan: Plan, layer: layers.SplitterLayer) -> None:
    """A view's origin is the launch's position, so views of one shape share their code."""
    for origin, result in zip(layer.descriptor.origins, plan.results, strict=True):
        if result.size:
            part = box(plan.inputs[0], origin, result.shape)
            plan.launch(Copy.of(replace(part, offset=0, advance=1), result, plan.target), part.offset)


@recipe(layers.ConcatLayer)
def concat(plan: Plan, layer: layers.ConcatLayer) -> None:
    axis, start = layer.descriptor.axis, 0
    for x in plan.inputs:
        plan.copy(x, plan.result.sliced(axis, start, x.shape[axis]))
        start += x.shape[axis]


@recipe(layers.StackLayer)
def stack(plan: Plan, layer: layers.StackLayer) -> None:
    """An input's place is the launch's position, so inputs of one type share their code."""
    result = stepping(plan.result.moved(layer.descriptor.axis, 0))
    for place, x in enumerate(plan.inputs):
        plan.launch(Copy.of(x, result, plan.target), place)


@recipe(layers.TileLayer)
def tile(plan: Plan, layer: layers.TileLayer) -> None:
    x, result = plan.inputs[0], plan.result
    for axis, copies in reversed(list(enumerate(layer.descriptor.multiples))):
        x, result = x.inserted(axis, copies), result.split(axis, (copies, x.shape[axis]))
    plan.copy(x, result)


@recipe(layers.BroadcastToLayer)
def broadcast_to(plan: Plan, layer: layers.BroadcastToLayer) -> None:
    plan.copy(plan.inputs[0], plan.result)


def _space_in_blocks(view: Any, descriptor: Any) -> Any:
    """See a large image as ``[batch, rows, columns, block, block, channels]``."""
    view, block = channels_last(view, descriptor.layout), descriptor.block_size
    for axis in (2, 1):
        view = view.split(axis, (view.shape[axis] // block, block))
    return view.moved(2, 3)


def _depth_in_blocks(view: Any, descriptor: Any) -> Any:
    """See a deep image as :func:`_space_in_blocks` sees a large one."""
    view, block = channels_last(view, descriptor.layout), descriptor.block_size
    return view.split(-1, (block, block, view.shape[-1] // block**2))


@recipe(layers.SpaceToDepthLayer)
def space_to_depth(plan: Plan, layer: layers.SpaceToDepthLayer) -> None:
    d = layer.descriptor
    plan.copy(_space_in_blocks(plan.inputs[0], d), _depth_in_blocks(plan.result, d))


@recipe(layers.DepthToSpaceLayer)
def depth_to_space(plan: Plan, layer: layers.DepthToSpaceLayer) -> None:
    d = layer.descriptor
    plan.copy(_depth_in_blocks(plan.inputs[0], d), _space_in_blocks(plan.result, d))
