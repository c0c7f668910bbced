"""Long short-term memory."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from armnn_py.backends.reference.functions import sigmoid
from armnn_py.backends.reference.workload import RefRealWorkload, rounded
from armnn_py.backends.reference.workloads.activation import ACTIVATIONS
from armnn_py.layers import (
    LstmLayer,
    QLstmLayer,
    QuantizedLstmLayer,
    RecurrentLayer,
    UnidirectionalSequenceLstmLayer,
)
from armnn_py.layers.activation import USUAL_PARAMETERS
from armnn_py.layers.quantized_lstm import GATE_SCALE
from armnn_py.layers.recurrent import GATES, LAYER_NORM_EPS
from armnn_py.tensor import DataType, Quantization, TensorInfo

RecurrentT = TypeVar("RecurrentT", bound=RecurrentLayer[Any])
QuantizedT = TypeVar("QuantizedT", QLstmLayer, QuantizedLstmLayer)
Tensors = Mapping[str, np.ndarray]


class RefRecurrentWorkload(RefRealWorkload[RecurrentT]):
    """Define the step of :class:`~armnn_py.layers.RecurrentLayer`."""

    def named(self, inputs: Sequence[np.ndarray | None]) -> dict[str, np.ndarray]:
        """Give the inputs that are present, by name."""
        return {name: x for name, x in zip(self.layer.input_names, inputs, strict=True) if x is not None}

    def step(self, tensors: Tensors, x: np.ndarray, h: np.ndarray, c: np.ndarray) -> list[np.ndarray]:
        """Give the next output state and cell state."""
        forget = sigmoid(self._gate("forget", tensors, x, h, c))
        admit = 1 - forget if self.layer.cifg_enabled else sigmoid(self._gate("input", tensors, x, h, c))
        c = forget * c + admit * self._activate(self._gate("cell", tensors, x, h, c))
        c = self.intermediate("cell_state", self._clip(c, "cell_clip"))
        h = self.intermediate(
            "hidden_state", sigmoid(self._gate("output", tensors, x, h, c)) * self._activate(c)
        )
        if self.layer.projection_enabled:
            h = self._clip(
                h @ tensors["projection_weights"].T + tensors.get("projection_bias", 0), "projection_clip"
            )
        return [h, c]

    def intermediate(self, name: str, values: np.ndarray) -> np.ndarray:
        """Round a gate's sum, the cell state or the hidden state, if the layer does."""
        return values

    def _gate(self, gate: str, tensors: Tensors, x: np.ndarray, h: np.ndarray, c: np.ndarray) -> np.ndarray:
        names = GATES[gate]
        total, bias = (
            x @ tensors[names.weights].T + h @ tensors[names.recurrent].T,
            tensors.get(names.bias, 0),
        )
        if names.peephole in tensors:
            total = total + tensors[names.peephole] * c
        if names.layer_norm not in tensors:
            return self.intermediate(gate, total + bias)
        total, units = self.intermediate(gate, total), total.shape[1]
        deviation = total - total.sum(1, keepdims=True) / units
        variance = np.square(deviation).sum(1, keepdims=True) / units
        return tensors[names.layer_norm] * deviation / np.sqrt(variance + LAYER_NORM_EPS) + bias

    def _activate(self, x: np.ndarray) -> np.ndarray:
        function = getattr(self.layer.descriptor, "activation", "tanh")
        usual = USUAL_PARAMETERS.get(function, {})
        return ACTIVATIONS[function](x, usual.get("a", 0.0), usual.get("b", 0.0))

    def _clip(self, x: np.ndarray, field: str) -> np.ndarray:
        limit = getattr(self.layer.descriptor, field, 0)
        return np.clip(x, -limit, limit) if limit else x


class RefLstmWorkload(RefRecurrentWorkload[LstmLayer]):
    """Define the result of :class:`~armnn_py.layers.LstmLayer`."""

    def compute(self, *inputs: np.ndarray | None) -> list[np.ndarray]:
        tensors = self.named(inputs)
        return self.step(tensors, tensors["x"], tensors["output_state"], tensors["cell_state"])


class RefUnidirectionalSequenceLstmWorkload(RefRecurrentWorkload[UnidirectionalSequenceLstmLayer]):
    """Define the result of :class:`~armnn_py.layers.UnidirectionalSequenceLstmLayer`."""

    def compute(self, *inputs: np.ndarray | None) -> list[np.ndarray]:
        tensors, time = self.named(inputs), self.layer.time_axis
        sequence, h, c = np.zeros(self.layer.output.shape), tensors["output_state"], tensors["cell_state"]
        for t, x in enumerate(np.moveaxis(tensors["x"], time, 0)):
            h, c = map(rounded, self.step(tensors, x, h, c), [slot.info for slot in self.layer.outputs[1:]])
            np.moveaxis(sequence, time, 0)[t] = h
        return [sequence, h, c]


class RefQuantizedRecurrentWorkload(RefRecurrentWorkload[QuantizedT]):
    """Define the biases and the roundings that the quantised LSTMs share."""

    def decode(self, stored: Sequence[np.ndarray | None]) -> Sequence[np.ndarray | None]:
        biases = {name: self.named(stored)[name] * unit for name, unit in self.layer.bias_units().items()}
        return list(map(biases.get, self.layer.input_names, super().decode(stored)))

    def intermediate(self, name: str, values: np.ndarray) -> np.ndarray:
        if name == "cell_state":
            return rounded(values, self.layer.named_inputs[name].info)
        if name in GATES:
            return rounded(values, TensorInfo((), DataType.INT16, Quantization(self.gate_scale(name))))
        return values

    def gate_scale(self, gate: str) -> float:
        """Give the step of a gate's sum."""
        return GATE_SCALE


class RefQLstmWorkload(RefQuantizedRecurrentWorkload[QLstmLayer]):
    """Define the result of :class:`~armnn_py.layers.QLstmLayer`."""

    def compute(self, *inputs: np.ndarray | None) -> list[np.ndarray]:
        tensors = self.named(inputs)
        h, c = self.step(tensors, tensors["x"], tensors["output_state"], tensors["cell_state"])
        return [h, c, h]

    def intermediate(self, name: str, values: np.ndarray) -> np.ndarray:
        if name == "hidden_state":
            return rounded(values, self.layer.hidden_state)
        return super().intermediate(name, values)

    def gate_scale(self, gate: str) -> float:
        return self.layer.intermediate_scale(gate)


class RefQuantizedLstmWorkload(RefQuantizedRecurrentWorkload[QuantizedLstmLayer]):
    """Define the result of :class:`~armnn_py.layers.QuantizedLstmLayer`."""

    def compute(self, *inputs: np.ndarray | None) -> list[np.ndarray]:
        tensors = self.named(inputs)
        for gate in GATES.values():
            joined = np.hstack([tensors[gate.recurrent], tensors[gate.weights]])
            tensors[gate.weights], tensors[gate.recurrent] = np.hsplit(joined, [tensors["x"].shape[1]])
        h, c = self.step(tensors, tensors["x"], tensors["output_state"], tensors["cell_state"])
        return [c, h]
