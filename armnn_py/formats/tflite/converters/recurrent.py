"""LSTM operators.

All compute in float32. A fully quantised one is dequantised first and quantised last, so its state is not
rounded between the steps of a sequence, as it is in LiteRT; the results differ by a few quantisation steps.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.errors import ParseError
from armnn_py.formats.tflite.converters.node import Converter, Node
from armnn_py.graph import OutputSlot
from armnn_py.tensor import DataType

_GATES = ("input", "forget", "cell", "output")
_BIASES = ("input_gate_bias", "forget_gate_bias", "cell_bias", "output_gate_bias")
#: The inputs in the file's order, under the layers' names. Files from before layer norm lack the last four.
_INPUTS = (
    "x",
    *(f"input_to_{gate}_weights" for gate in _GATES),
    *(f"recurrent_to_{gate}_weights" for gate in _GATES),
    *(f"cell_to_{gate}_weights" for gate in ("input", "forget", "output")),
    *_BIASES,
    *("projection_weights", "projection_bias", "output_state", "cell_state"),
    *(f"{gate}_layer_norm_weights" for gate in _GATES),
)
_STATES = (_INPUTS.index("output_state"), _INPUTS.index("cell_state"))
_LAYER_NORM_BIAS_UNIT = 2.0**-10

#: The positions of the inputs that an operator updates. Its converter gives their next values last.
UPDATED_INPUTS = {"LSTM": _STATES, "UNIDIRECTIONAL_SEQUENCE_LSTM": _STATES}


def _lstm(node: Node, *inputs: OutputSlot | None) -> Sequence[OutputSlot]:
    output_state, cell_state = node.net.add_lstm(**_arguments(node, inputs, batch_axis=0))
    return _results(node, output_state, output_state, cell_state)


def _sequence_lstm(node: Node, *inputs: OutputSlot | None) -> Sequence[OutputSlot]:
    time_major = node.options["time_major"]
    arguments = _arguments(node, inputs, batch_axis=int(time_major))
    return _results(node, *node.net.add_unidirectional_sequence_lstm(**arguments, time_major=time_major))


def _results(node: Node, *reals: OutputSlot) -> list[OutputSlot]:
    shapes = [reals[0].shape, *(declared.shape for declared in node.outputs[1:])]
    return [
        node.reshape(node.stored(real, declared), shape)
        for real, declared, shape in zip(reals, node.outputs, shapes, strict=True)
    ]


def _arguments(node: Node, inputs: Sequence[OutputSlot | None], batch_axis: int) -> dict[str, Any]:
    if len(inputs) not in (20, 24):
        raise ParseError(f"expected 20 or 24 inputs, got {len(inputs)}")
    # Some writers mark an absent tensor with an empty one.
    given = {name: slot for name, slot in zip(_INPUTS, inputs, strict=False) if slot and slot.info.size}
    if missing := [name for name in ("x", "output_state", "cell_state") if name not in given]:
        raise ParseError(f"expected the inputs {', '.join(missing)}")
    reals = {name: _real(node, name, given) for name in given}
    for state in ("output_state", "cell_state"):
        reals[state] = node.reshape(reals[state], (given["x"].shape[batch_axis], -1))
    return {
        **reals,
        "activation": node.options["activation"].lower(),
        "cell_clip": _cell_clip(node, given["cell_state"]),
        "projection_clip": node.options["projection_clip"],
    }


def _cell_clip(node: Node, cell_state: OutputSlot) -> float:
    clip, info = node.options["cell_clip"], cell_state.info
    if not info.is_quantized:
        return clip
    highest = info.data_type.limits[1] * info.scale  # where the stored state saturates
    return min(clip, highest) if clip > 0 else highest


def _real(node: Node, name: str, given: dict[str, OutputSlot]) -> OutputSlot:
    slot = given[name]
    if slot.info.data_type is DataType.INT32 and name.endswith("bias") and given["x"].info.is_quantized:
        steps = node.net.add_cast(slot, dtype=DataType.FLOAT32)
        return node.net.add_elementwise_binary(
            steps, np.float32(_bias_unit(node, name, given)), operation="mul"
        )
    return node.real_weights(slot) if name.endswith("weights") else node.real(slot)


def _bias_unit(node: Node, name: str, given: dict[str, OutputSlot]) -> float:
    if name == "projection_bias":
        if len(node.intermediates) != 5:
            raise ParseError(f"expected 5 intermediate tensors, got {len(node.intermediates)}")
        return given["projection_weights"].info.scale * node.intermediates[4].scale
    gate = _GATES[_BIASES.index(name)]
    if norm := given.get(f"{gate}_layer_norm_weights"):
        return norm.info.scale * _LAYER_NORM_BIAS_UNIT
    return given[f"input_to_{gate}_weights"].info.scale * given["x"].info.scale


CONVERTERS: dict[str, Converter] = {"LSTM": _lstm, "UNIDIRECTIONAL_SEQUENCE_LSTM": _sequence_lstm}
