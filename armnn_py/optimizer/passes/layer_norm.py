"""Recognises layer normalisation and RMS normalisation spelt out in small layers."""

from __future__ import annotations

from armnn_py.graph import Network, OutputSlot
from armnn_py.layers import ElementwiseBinaryLayer, MeanLayer
from armnn_py.optimizer.passes.matching import function_of, is_float32, scalar, split_scalar


def recognise_layer_norm(network: Network, layer: ElementwiseBinaryLayer) -> OutputSlot | None:
    """Replace ``d / sqrt(mean(d²) + eps)``, where ``d`` is ``x`` or ``x - mean(x)``.

    The scale and shift that usually follow are left to ``fold_affine``.
    """
    a, b = layer.inputs
    if layer.descriptor.operation == "div":
        return _normalise(network, layer, a, _argument(b, "sqrt"))
    if layer.descriptor.operation == "mul":
        return _normalise(network, layer, a, _under_root(b)) or _normalise(network, layer, b, _under_root(a))
    return None


def _normalise(
    network: Network, layer: ElementwiseBinaryLayer, d: OutputSlot, radicand: OutputSlot | None
) -> OutputSlot | None:
    if radicand is None or function_of(radicand.layer) != "add" or not is_float32(radicand.layer):
        return None
    if not (operands := split_scalar(radicand.layer)) or not is_float32(layer):
        return None
    variance, eps = operands
    axes = _mean_axes(variance)
    if not axes or not 0 <= eps < 1e30 or not _is_square_of(variance.layer.inputs[0], d):
        return None
    if function_of(d.layer) == "sub" and is_float32(d.layer):
        x, mean = d.layer.inputs
        if _mean_axes(mean) == axes and mean.layer.inputs[0] is x:
            return network.add_layer_normalization(x, axes=axes, eps=eps)
    return network.add_layer_normalization(d, axes=axes, eps=eps, rms=True)


def _argument(y: OutputSlot, function: str) -> OutputSlot | None:
    """Give ``x`` if ``y`` is ``function(x)``."""
    return y.layer.inputs[0] if function_of(y.layer) == function and is_float32(y.layer) else None


def _under_root(y: OutputSlot) -> OutputSlot | None:
    """Give ``x`` if ``y`` is ``1 / sqrt(x)``."""
    root = _argument(y, "reciprocal")
    if (numerator := _argument(y, "div")) and scalar(numerator) == 1:
        root = y.layer.inputs[1] if y.layer.inputs[1].shape == y.shape else None
    return _argument(root, "sqrt") if root else _argument(y, "rsqrt")


def _mean_axes(y: OutputSlot) -> tuple[int, ...] | None:
    """Give the axes, counted from the end, over which ``y`` is a mean that keeps its dimensions."""
    layer, rank = y.layer, y.info.rank
    if not isinstance(layer, MeanLayer) or not layer.descriptor.keep_dims or not is_float32(layer):
        return None
    named = range(rank) if layer.descriptor.axes is None else layer.descriptor.axes
    return tuple(sorted(axis % rank - rank for axis in named))


def _is_square_of(y: OutputSlot, d: OutputSlot) -> bool:
    if _argument(y, "squared_difference"):
        return function_of(d.layer) == "sub" and y.layer.inputs == d.layer.inputs
    return _argument(y, "square") is d or (_argument(y, "mul") is d and y.layer.inputs[1] is d)
