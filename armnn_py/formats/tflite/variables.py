"""Turns variable tensors and resource variables into the states of a network."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np

from armnn_py.errors import UnsupportedError
from armnn_py.formats.flatbuffer import Table
from armnn_py.formats.tflite.subgraph import FileOperator, Subgraph
from armnn_py.formats.tflite.tensors import Buffers, FileTensor
from armnn_py.graph import Network, OutputSlot
from armnn_py.tensor import ConstTensor, check_tensor


def resource_of(handle: FileOperator) -> Hashable:
    """Give what identifies the variable of a VAR_HANDLE in all subgraphs."""
    return handle.options["container"], handle.options["shared_name"]


def initial_values(model: Table, graph: Subgraph, buffers: Buffers) -> dict[Hashable, ConstTensor]:
    """Give the constants that a graph's CALL_ONCE operators assign to resource variables."""
    called = [op.options["init_subgraph_index"] for op in graph.operators if op.kind == "CALL_ONCE"]
    values: dict[Hashable, ConstTensor] = {}
    for index in dict.fromkeys(called):
        setup = Subgraph(model, index, buffers)
        resources: dict[int, Hashable] = {}
        for operator in setup.operators:
            match operator.kind, operator.inputs, operator.outputs:
                case "VAR_HANDLE", [], [handle]:
                    resources[handle] = resource_of(operator)
                case "ASSIGN_VARIABLE", [handle, value], [] if handle in resources and (
                    constant := setup.tensors[value].constant
                ):
                    values[resources[handle]] = constant
                case _:
                    raise UnsupportedError(
                        f"CALL_ONCE may only assign constants to variables, but it runs {operator.kind}"
                    )
    return values


class Variables:
    """The present value of each variable. One that is read before it is assigned becomes a state."""

    def __init__(self, network: Network, initial: dict[Hashable, ConstTensor]) -> None:
        #: The names that a state's input and output must avoid.
        self.taken_names: set[str] = set()
        self._network, self._initial = network, initial
        self._present: dict[Hashable, OutputSlot] = {}
        self._states: dict[Hashable, tuple[str, np.ndarray | None]] = {}

    def read(self, key: Hashable, like: FileTensor) -> OutputSlot:
        """Give a variable's value at this point of a run."""
        if key not in self._present:
            initial = self._initial.get(key, like.constant)
            info = like.info if initial is None else initial.info
            check_tensor(info, f"variable {like.name!r} is")
            if not info.size:
                raise UnsupportedError(f"variable {like.name!r} is {info}; expected at least one element")
            name = like.name
            while name in self.taken_names:
                name += f"_{len(self._states)}"
            self.taken_names.add(name)
            self._states[key] = name, None if initial is None else initial.array
            self._present[key] = self._network.add_input(name, info.shape, info.data_type, info.quantization)
        return self._present[key]

    def assign(self, key: Hashable, value: OutputSlot) -> None:
        """Replace a variable's value from this point of a run on."""
        self._present[key] = value

    def finish(self) -> None:
        """Carry the last value of each state over to the next run."""
        for key, (name, initial) in self._states.items():
            self._network.add_output(name, self._present[key])
            self._network.add_state(name, name, initial)
