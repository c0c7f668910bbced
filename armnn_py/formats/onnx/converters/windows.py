"""The attributes that convolutions and poolings share."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from armnn_py.errors import UnsupportedError
from armnn_py.formats.onnx.table import Ints
from armnn_py.formats.onnx.values import Tensor, check_table, choose, require
from armnn_py.layers.spatial import same_padding, window_count


@dataclass(frozen=True)
class Window:
    """How a window slides over the spatial axes; each field has an entry for each axis."""

    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    dilations: tuple[int, ...]
    padding: tuple[tuple[int, int], ...]

    @classmethod
    def of(
        cls, space: Ints, sizes: Ints, strides: Ints, dilations: Ints, pads: Ints, auto_pad: str = "NOTSET"
    ) -> Window:
        """Check ONNX's attributes for an input of these spatial sizes, and fill in their defaults."""
        rank = len(space)
        strides, dilations, pads = strides or [1] * rank, dilations or [1] * rank, pads or [0] * 2 * rank
        require(
            rank and len(sizes) == len(strides) == len(dilations) == rank and len(pads) == 2 * rank,
            f"the kernel {list(sizes)}, strides, dilations and pads must fit {rank} spatial axes",
        )
        require(
            min(*sizes, *strides, *dilations) >= 1, "kernel sizes, strides and dilations must be positive"
        )
        require(min(pads) >= 0, f"pads must not be negative, got {list(pads)}")
        padding = list(zip(pads[:rank], pads[rank:], strict=True))
        choose(("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"), auto_pad or "NOTSET", "auto_pad")
        if auto_pad == "VALID":
            padding = [(0, 0)] * rank
        elif auto_pad.startswith("SAME"):
            padding = list(map(same_padding, space, sizes, strides, dilations))
            if auto_pad == "SAME_LOWER":
                padding = [(after, before) for before, after in padding]
        return cls(tuple(sizes), tuple(strides), tuple(dilations), tuple(padding))

    @property
    def spans(self) -> list[int]:
        """The extent of the dilated window."""
        return [(size - 1) * dilation + 1 for size, dilation in zip(self.sizes, self.dilations, strict=True)]

    def counts(self, space: Ints) -> list[int]:
        """Count the windows along each axis."""
        return list(map(window_count, space, self.sizes, self.strides, self.dilations, self.padding))

    def layer_suffix(self) -> str:
        """Give the end of the layer's name. One spatial axis runs as two; see :func:`as_image`."""
        if len(self.sizes) > 3:
            raise UnsupportedError(f"{len(self.sizes)} spatial axes are not supported; the most is 3")
        return "3d" if len(self.sizes) == 3 else "2d"

    def layer_fields(self) -> dict[str, Any]:
        """Give the fields that the descriptors have in common."""
        added = int(len(self.sizes) == 1)
        return {
            "stride": (1,) * added + self.strides,
            "dilation": (1,) * added + self.dilations,
            "padding": ((0, 0),) * added + self.padding,
            "layout": "NCHW",
        }

    def places(self, space: Ints) -> np.ndarray:
        """Give ``[window element, window]``: the flat position that is read, or -1 in the padding."""
        counts, rank = self.counts(space), len(space)
        require(min(counts) >= 1, f"the window {list(self.sizes)} does not fit in {list(space)}")
        check_table(*self.sizes, *counts)
        grids = np.indices((*self.sizes, *counts), sparse=True)
        flat, inside = np.zeros((), np.int64), np.ones((), bool)
        for axis, size in enumerate(space):
            start = grids[rank + axis] * self.strides[axis] - self.padding[axis][0]
            place = start + grids[axis] * self.dilations[axis]
            flat, inside = flat * size + place, inside & (place >= 0) & (place < size)
        return np.where(inside, flat, -1).reshape(math.prod(self.sizes), -1)


def as_image(x: Tensor) -> Tensor:
    """Give a tensor with one spatial axis a height of 1."""
    return x.unsqueeze(2) if x.rank == 3 else x


def from_image(y: Tensor, rank: int) -> Tensor:
    """Undo :func:`as_image` for a tensor that had ``rank`` dimensions."""
    return y.at(2, 0) if rank == 3 else y
