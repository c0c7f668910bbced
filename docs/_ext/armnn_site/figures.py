"""Pictures of what layers do, drawn from CpuRef's results. ``site.css`` colours them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py import layers
from armnn_site import rst

_REACH = 4
#: A picture of 4 × 4 pixels, numbered from 1, with one channel.
_IMAGE = np.arange(1, 17, dtype=np.int32).reshape(1, 4, 4, 1)
_BLOCK_KEY = "With blocks of 2 × 2. A colour is a position in a block."


def of_layer(layer_type: type) -> str:
    """Give a layer's picture, if it has one."""
    return _FIGURES[layer_type]() if layer_type in _FIGURES else ""


def _result(layer_type: type, x: np.ndarray, **fields: Any) -> np.ndarray:
    net = ann.Network()
    net.add_output("y", net.add(layer_type, net.add_input("x", x.shape, x.dtype), **fields))
    return ann.Model(net, ["CpuRef"]).run(x)[0]


def _figure(content: str, caption: str) -> str:
    return f"<figure>{content}<figcaption>{caption}</figcaption></figure>"


def _row(style: str, figures: Sequence[str], key: str) -> str:
    return rst.join(key, rst.directive("raw", "html", f'<div class="{style}">{"".join(figures)}</div>'))


def _activation_curves() -> str:
    xs = np.linspace(-_REACH, _REACH, 81, dtype=np.float32)
    figures = []
    for function in layers.ActivationFunction:
        ys = _result(layers.ActivationLayer, xs, function=function)
        points = " ".join(f"{x:.2f},{-y:.2f}" for x, y in zip(xs, ys, strict=True) if np.isfinite(y))
        curve = (
            f'<svg role="img" aria-label="{function}" viewBox="-4 -4 8 6">'
            f'<path d="M-4 0H4M0 -4V2"/><polyline points="{points}"/></svg>'
        )
        figures.append(_figure(curve, function))
    return _row("curves", figures, "With the usual parameters, for x from −4 to 4 and y from −2 to 4.")


def _grid(values: np.ndarray, styles: np.ndarray, caption: str) -> str:
    pairs = zip(values.flat, styles.flat, strict=True)
    cells = "".join(f'<span class="{style}">{value}</span>' for value, style in pairs)
    return _figure(f'<div class="grid" style="--columns: {values.shape[1]}">{cells}</div>', caption)


def _padding_modes() -> str:
    x, padding = np.arange(1, 10, dtype=np.int32).reshape(3, 3), [(2, 2)] * 2
    is_input = np.pad(np.ones(x.shape, bool), padding)
    figures = []
    for mode in layers.PaddingMode:
        y = _result(layers.PadLayer, x, padding=padding, mode=mode)
        tints = np.where(y > 0, np.char.mod("tint%d", (y - 1) % 3), "")
        figures.append(_grid(y, np.char.add(tints, np.where(is_input, " given", "")), mode))
    key = "A 3 × 3 input, in bold, with 2 added on each side. A colour is a column of the input."
    return _row("grids", figures, key)


def _planes(tensor: np.ndarray, role: str) -> list[str]:
    """Draw each image of a batch, or each channel, coloured by the pixels' positions in their blocks."""
    axis, word = (0, "batch") if len(tensor) > 1 else (3, "channel")
    planes = [plane.squeeze() for plane in np.moveaxis(tensor, axis, 0)]
    figures = []
    for number, plane in enumerate(planes):
        row, column = np.divmod(plane - 1, _IMAGE.shape[2])
        caption = f"{word} {number}" if len(planes) > 1 else role
        figures.append(_grid(plane, np.char.mod("tint%d", row % 2 * 2 + column % 2), caption))
    return figures


def _blocks(layer_type: type, x: np.ndarray, **fields: Any) -> str:
    before, after = _planes(x, "input"), _planes(_result(layer_type, x, **fields), "output")
    sides = [f'<div class="side">{"".join(planes)}</div>' for planes in (before, after)]
    return _row("grids", [sides[0], '<span class="arrow">→</span>', sides[1]], _BLOCK_KEY)


def _in_batches() -> np.ndarray:
    return _result(layers.SpaceToBatchNdLayer, _IMAGE, block_shape=(2, 2))


def _in_channels() -> np.ndarray:
    return _result(layers.SpaceToDepthLayer, _IMAGE, block_size=2)


_FIGURES: dict[type, Callable[[], str]] = {
    layers.ActivationLayer: _activation_curves,
    layers.PadLayer: _padding_modes,
    layers.SpaceToBatchNdLayer: lambda: _blocks(layers.SpaceToBatchNdLayer, _IMAGE, block_shape=(2, 2)),
    layers.BatchToSpaceNdLayer: lambda: _blocks(
        layers.BatchToSpaceNdLayer, _in_batches(), block_shape=(2, 2)
    ),
    layers.SpaceToDepthLayer: lambda: _blocks(layers.SpaceToDepthLayer, _IMAGE, block_size=2),
    layers.DepthToSpaceLayer: lambda: _blocks(layers.DepthToSpaceLayer, _in_channels(), block_size=2),
}
