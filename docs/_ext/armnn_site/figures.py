"""Pictures that are drawn by running the code."""

from __future__ import annotations

import numpy as np

import armnn_py as ann
from armnn_site import rst

_REACH = 4


def activation_curves() -> str:
    """Plot each activation function with its usual parameters, as CpuRef computes it."""
    xs = np.linspace(-_REACH, _REACH, 81, dtype=np.float32)
    figures = []
    for function in ann.layers.ActivationFunction:
        net = ann.Network()
        net.add_output("y", net.add_activation(net.add_input("x", xs.shape), function=function))
        (ys,) = ann.Model(net, ["CpuRef"]).run(xs)
        points = " ".join(f"{x:.2f},{-y:.2f}" for x, y in zip(xs, ys, strict=True) if np.isfinite(y))
        figures.append(
            f'<figure><svg role="img" aria-label="{function}" viewBox="-4 -4 8 6">'
            f'<path d="M-4 0H4M0 -4V2"/><polyline points="{points}"/></svg>'
            f"<figcaption>{function}</figcaption></figure>"
        )
    curves = rst.directive("raw", "html", f'<div class="curves">{"".join(figures)}</div>')
    return rst.join("With the usual parameters, for x from −4 to 4 and y from −2 to 4.", curves)
