"""The operators of TFLite and ONNX that the importers take, and the layers that they become."""

from __future__ import annotations


def that_become(layer_type: type) -> str:
    return ""
