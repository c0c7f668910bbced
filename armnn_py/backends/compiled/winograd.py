"""Launches a 3×3 convolution as Winograd's two transforms round a batch of matrix products."""

from __future__ import annotations

import math

from armnn_py.backends.compiled.plan import Plan
from armnn_py.backends.compiled.products import multiply, zeros_like
from armnn_py.backends.compiled.weights import Weights
from armnn_py.compute.kernel import blocks
from armnn_py.compute.kernels.window import Window
from armnn_py.compute.kernels.winograd import transformed_weights, winograd_input, winograd_output
from armnn_py.compute.operand import Operand
from armnn_py.compute.result import Formula, Result
from armnn_py.tensor import ConstTensor, TensorInfo

#: Floats between one point's matrix and the next, so that a patch's points do not compete for one cache set.
_STAGGER = 16


def convolve_by_winograd(
    plan: Plan, x: Operand, weights: Weights, result: Result, window: Window, block: int
) -> None:
    """Convolve ``[batch, height, width, channels]`` with constant float weights."""
    points, channels, columns = (block + 2) ** 2, x.shape[-1], result.shape[-1]
    grid = (x.shape[0], *(blocks(slide.count, block) for slide in window))

    def by_point(depth: int) -> Operand:
        size = math.prod(grid) * depth
        return plan.scratch((points, size + _STAGGER)).sliced(1, 0, size).split(1, (*grid, depth))

    patches, products = by_point(channels), by_point(columns)
    view, info = weights.matrix.unbound(), TensorInfo((points, channels, columns))
    transformed = ConstTensor.derived(
        info,
        ("winograd", view),
        [weights.matrix.buffer.tensor],
        lambda w: transformed_weights(view.of(w), block),
    )

    forward = Formula(winograd_input, block=block, before=tuple(slide.before for slide in window))
    plan.routine(
        forward,
        patches.shape[1:],
        [x, zeros_like(plan, x, axes=2)],
        [Result.into(patches)],
        cycles=points / 2,
    )
    multiply(
        plan, patches, Weights(plan.constant(transformed).moved(1, 2), batch_rank=1), Result.into(products)
    )
    backward = Formula(winograd_output, block=block)
    plan.routine(backward, products.shape[1:], [products, weights.bias], [result], cycles=points / 2)
