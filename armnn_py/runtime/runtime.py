"""Loads optimised networks and runs them."""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from armnn_py.backends import BackendContext, get_backend
from armnn_py.backends.backend import RuntimeOptions
from armnn_py.calling.inputs import InputBinder
from armnn_py.calling.outputs import Destinations, bind_outputs
from armnn_py.calling.runnable import Runnable
from armnn_py.errors import InvalidArgumentError
from armnn_py.graph import OutputSlot
from armnn_py.lifecycle import critical_section
from armnn_py.optimizer import OptimizedNetwork
from armnn_py.runtime.execution import Execution, Task
from armnn_py.runtime.summary import summarize

DebugCallback = Callable[[OutputSlot, np.ndarray], object]
#: A way to run a loaded network on checked inputs.
Execute = Callable[["LoadedNetwork", Sequence[np.ndarray]], list[np.ndarray]]


class Runtime:
    """Loads optimised networks. Those of one runtime share each backend's context and packed weights.

    Examples
    --------
    >>> net = ann.Network()
    >>> net.add_output("y", net.add_activation(net.add_input("x", (2,)), function="relu"))
    >>> runtime = ann.Runtime(ann.RuntimeOptions(threads=1))
    >>> runtime.load(ann.optimize(net)).run(np.float32([-1, 2]))
    [array([0., 2.], dtype=float32)]
    """

    armnn_name = "IRuntime"

    def __init__(self, options: RuntimeOptions | None = None) -> None:
        #: How the backends do their work.
        self.options = options or RuntimeOptions()
        with critical_section():
            for backend_id in self.options.backend_options:
                get_backend(backend_id)  # a misspelt id would otherwise be ignored
        self._contexts: dict[str, BackendContext] = {}
        self._ids = itertools.count()

    def context(self, backend_id: str) -> BackendContext:
        """Give the state that this runtime keeps for a backend."""
        if backend_id not in self._contexts:
            self._contexts.setdefault(backend_id, get_backend(backend_id).create_context(self.options))
        return self._contexts[backend_id]

    def load(self, optimized: OptimizedNetwork) -> LoadedNetwork:
        """Compile the kernels, pack the weights and plan the memory."""
        used = dict.fromkeys(step.backend for step in optimized.steps) or optimized.backends[:1]
        with critical_section():
            return LoadedNetwork(optimized, next(self._ids), {name: self.context(name) for name in used})


class LoadedNetwork(Runnable[Execution]):
    """A network that is ready to run, made by :meth:`Runtime.load`.

    Any number of threads may run it at once: each call gets working memory of its own.

    Examples
    --------
    >>> net = ann.Network()
    >>> net.add_output("y", net.add_activation(net.add_input("x", (2,)), function="square"))
    >>> loaded = ann.Runtime().load(ann.optimize(net))
    >>> loaded.run(x=np.float32([2, 3]))
    [array([4., 9.], dtype=float32)]
    >>> loaded.unload()
    >>> loaded.run(np.float32([2, 3]))
    Traceback (most recent call last):
    armnn_py.errors.InvalidArgumentError: network 0 has been unloaded
    """

    armnn_name = "LoadedNetwork"

    def __init__(
        self, optimized: OptimizedNetwork, network_id: int, contexts: dict[str, BackendContext]
    ) -> None:
        #: What was loaded.
        self.optimized = optimized
        #: The network's number in its runtime.
        self.id = network_id
        #: The description of each input, by name.
        self.inputs = {layer.name: layer.output.info for layer in optimized.network.input_layers}
        #: The description of each output, by name.
        self.outputs = {layer.name: layer.inputs[0].info for layer in optimized.network.output_layers}
        self._binder = InputBinder(self.inputs)
        self._contexts = contexts
        for context in contexts.values():
            context.before_load_network(network_id)
        first = Execution(optimized, contexts)
        #: The description of the code that runs each step.
        self.kernels = [task.workload.kernel for task in first.tasks]
        #: The bytes of working memory that one call needs.
        self.working_bytes = sum(factory.memory.nbytes for factory in first.factories.values())
        deciding = [
            position for position, name in enumerate(self.inputs) if name in optimized.deciding_inputs
        ]
        super().__init__(first, frozenset(deciding))
        for context in contexts.values():
            context.after_load_network(network_id)
        self._finalizer = weakref.finalize(self, _unload, network_id, list(contexts.values()), self._idle)
        self._finalizer.atexit = False  # a daemon thread may still be running the network at exit

    def run(self, /, *inputs: Any, **named: Any) -> list[np.ndarray]:
        """Run on inputs given by position, by name or as one mapping; return new arrays, in order."""
        return self._execute(self._binder.bind(inputs, named))

    def run_into(self, outputs: Destinations, /, *inputs: Any, **named: Any) -> None:
        """Run, and write into the caller's own arrays; see :meth:`armnn_py.Model.run_into`."""
        self._execute_into(self._binder.bind(inputs, named), bind_outputs(self.outputs, outputs))

    def debug(self, callback: DebugCallback, /, *inputs: Any, **named: Any) -> list[np.ndarray]:
        """Run, and show each step's results to a function; see :meth:`armnn_py.Model.debug`."""
        return self._debug(self._binder.bind(inputs, named), callback)

    def _run_with(
        self, execute: Execute, inputs: Sequence[Any], named: Mapping[str, Any]
    ) -> list[np.ndarray]:
        return execute(self, self._binder.bind(inputs, named))

    def _another_workspace(self) -> Execution:
        if not self._is_loaded:
            raise InvalidArgumentError(f"network {self.id} has been unloaded") from None
        return Execution(self.optimized, self._contexts)

    def _debug(self, arrays: Sequence[np.ndarray], callback: DebugCallback) -> list[np.ndarray]:
        if not callable(callback):
            raise InvalidArgumentError(f"expected a function to call first, got {type(callback).__name__}")

        def show(task: Task) -> None:
            task.execute()
            for slot in task.step.outputs:
                callback(slot, task.workload.tensors[slot].read())

        with self._workspace() as execution:
            return execution.run_stepwise(arrays, show)

    def summary(self) -> str:
        """Describe each step: its layers, output, backend and kernel, and why a preferred backend refused."""
        return summarize(self.inputs, self.outputs, self.optimized.steps, self.kernels, self.working_bytes)

    def unload(self) -> None:
        """Release the network's memory now, rather than when the last reference to it goes."""
        self._is_loaded = False
        self._finalizer()


def _unload(network_id: int, contexts: Iterable[BackendContext], idle: list[Execution]) -> None:
    for context in contexts:
        context.before_unload_network(network_id)
    while idle:
        idle.pop().release()
    for context in contexts:
        context.after_unload_network(network_id)
