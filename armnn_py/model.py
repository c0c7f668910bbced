"""The front door: a file in, a callable out."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from armnn_py.backends.registry import default_backends
from armnn_py.formats.reading import Source, naming, read_network
from armnn_py.graph import Network
from armnn_py.runtime import Runtime, RuntimeOptions
from armnn_py.runtime.inputs import InputBinder
from armnn_py.runtime.state import States
from armnn_py.runtime.summary import describe_tensors, printable
from armnn_py.runtime.variants import Variants
from armnn_py.tensor import TensorInfo


class Model:
    """A network that is ready to be called with NumPy arrays, from any thread. :func:`load` makes one from a file.

    A network with named dimensions is specialised when it is called, and its recent shapes are kept.
    One that has states, such as a TFLite model with variables, takes its calls in turn; see :meth:`reset`.

    Parameters
    ----------
    network
        The network to run.
    backends
        Ids in order of preference; by default ``("CpuAcc", "CpuRef")``. Each layer runs on the first that
        supports it, and a backend that is not listed never sees an input.
    threads
        The most CPU threads that one run uses. By default, as many as the process has cores.
    fast_math
        Whether arithmetic may be less exact than float32.
    input_shapes
        Fixes the shapes of inputs that have named dimensions, so that the model is compiled at once.
    backend_options
        Options by backend id, such as ``{"GpuAcc": {"device": "Mali"}}``.

    Examples
    --------
    >>> net = ann.Network()
    >>> net.add_output("total", net.add_fully_connected(net.add_input("x", ("batch", 2)), np.ones((2, 1), "f4")))
    >>> model = ann.Model(net)
    >>> model.inputs, model.outputs
    ({'x': TensorInfo(('batch', 2), 'float32')}, {'total': TensorInfo(('batch', 1), 'float32')})
    >>> (total,) = model.run(np.float32([[1, 2], [3, 4]]))
    >>> total.ravel()
    array([3., 7.], dtype=float32)
    """

    def __init__(
        self,
        network: Network,
        backends: Sequence[str] | None = None,
        *,
        threads: int | None = None,
        fast_math: bool = False,
        input_shapes: Mapping[str, Sequence[int]] | None = None,
        backend_options: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        #: The network, as it was given.
        self.network = network
        runtime = Runtime(RuntimeOptions(threads, fast_math, backend_options or {}))
        if isinstance(network, Network) and isinstance(input_shapes, Mapping):
            input_shapes = {network.input_aliases.get(name, name): n for name, n in input_shapes.items()}
        self._variants = Variants(
            network, default_backends() if backends is None else backends, runtime, input_shapes
        )
        self._states = States(network) if network.states else None
        inputs = self._variants.inputs
        #: The description of each input, by name, in the order in which :meth:`run` takes them.
        self.inputs: dict[str, TensorInfo] = self._states.shown_inputs(inputs) if self._states else inputs
        self._binder = InputBinder(self.inputs, network.input_aliases)

    @functools.cached_property
    def outputs(self) -> dict[str, TensorInfo]:
        """The description of each output, by name, in the order in which :meth:`run` returns them."""
        outputs = self._variants.describe_outputs()
        return self._states.shown_outputs(outputs) if self._states else outputs

    def run(self, /, *inputs: Any, **named: Any) -> list[np.ndarray]:
        """Run on inputs given by position, by name or as one mapping.

        Each input has the model's own type and shape, in any memory order. The outputs are new arrays,
        in the model's own order and types. The names of a TFLite signature serve as names too.
        """
        arrays = self._binder.bind(inputs, named)
        if self._states is None:
            return (self._variants.only or self._variants.for_inputs(arrays))._execute(arrays)
        return self._states.run(self._execute, arrays)

    __call__ = run

    def _execute(self, arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
        return (self._variants.only or self._variants.for_inputs(arrays))._execute(arrays)

    def reset(self) -> None:
        """Put the model's states, if it has any, back to their initial values.

        States carry over from one run to the next. A run that fails leaves them as they were.

        Examples
        --------
        >>> net = ann.Network()
        >>> x, so_far = net.add_input("x", (1,)), net.add_input("so_far", (1,))
        >>> total = net.add_elementwise_binary(x, so_far, operation="add")
        >>> net.add_output("total", total)
        >>> net.add_output("kept", total)
        >>> net.add_state("so_far", "kept")
        >>> model = ann.Model(net)
        >>> model.run(np.float32([2])), model.run(np.float32([3]))
        ([array([2.], dtype=float32)], [array([5.], dtype=float32)])
        >>> model.reset()
        >>> model.run(np.float32([3]))
        [array([3.], dtype=float32)]
        """
        if self._states:
            self._states.reset()

    def summary(self) -> str:
        """Describe each layer, its backend and kernel, and why a preferred backend refused it.

        For a model with named dimensions, that is the shape that ran last.
        """
        notes = _describe_bindings(self.network)
        if loaded := self._variants.latest:
            return "\n".join([loaded.summary(), *notes])
        waiting = "The layers are chosen when the model is first run, or when input_shapes is given."
        return "\n".join([*describe_tensors("input", self.inputs), *notes, waiting])


def _describe_bindings(network: Network) -> list[str]:
    lines = [f"input {name} is also named {alias}" for alias, name in network.input_aliases.items()]
    lines += [f"output {name} is also named {alias}" for alias, name in network.output_aliases.items()]
    lines += [f"input {state.input} is a state, fed from output {state.output}" for state in network.states]
    return list(map(printable, lines))


def load(
    source: Source,
    backends: Sequence[str] | None = None,
    *,
    threads: int | None = None,
    fast_math: bool = False,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
    backend_options: Mapping[str, Mapping[str, Any]] | None = None,
) -> Model:
    """Load a model from a path or from bytes; the format is told from the content.

    The other parameters are those of :class:`Model`.
    """
    network = read_network(source)
    with naming(source):
        return Model(
            network,
            backends,
            threads=threads,
            fast_math=fast_math,
            input_shapes=input_shapes,
            backend_options=backend_options,
        )
