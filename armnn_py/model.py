"""The front door: a file in, a callable out."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from armnn_py.calling.defaults import default_backends
from armnn_py.calling.inputs import InputBinder, Signature, signature
from armnn_py.calling.outputs import Destinations, bind_outputs
from armnn_py.calling.runnable import Arrays, Runnable
from armnn_py.calling.settings import Settings
from armnn_py.calling.state import States
from armnn_py.deferred import Deferred
from armnn_py.errors import InvalidArgumentError
from armnn_py.formats.reading import Source
from armnn_py.formats.writing import write_network
from armnn_py.limits import Limits, out_of_memory
from armnn_py.loading import Forms
from armnn_py.tensor import TensorInfo

if TYPE_CHECKING:
    from armnn_py import graph
    from armnn_py.runtime import summary, tapping
    from armnn_py.runtime.runtime import Execute
    from armnn_py.runtime.variants import Variants
else:
    graph = Deferred("armnn_py.graph")
    summary, tapping = Deferred("armnn_py.runtime.summary"), Deferred("armnn_py.runtime.tapping")


class Model:
    """A network that is ready to be called with NumPy arrays, from any thread. :func:`load` reads one.

    A network with named dimensions is specialised when it is called, and its recent shapes are kept.
    One that has states, such as a TFLite model with variables, takes its calls in turn; see :meth:`reset`.
    A model pickles: the copy is loaded again with the same backends and options, and the present states.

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
    limits
        The most memory, layers and work that the network may ask for; by default ``Limits()``.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", ("batch", 2))
    >>> net.add_output("total", net.add_fully_connected(x, np.ones((2, 1), "f4")))
    >>> model = ann.Model(net)
    >>> model.inputs, model.outputs
    ({'x': TensorInfo(('batch', 2), 'float32')}, {'total': TensorInfo(('batch', 1), 'float32')})
    >>> (total,) = model.run(np.float32([[1, 2], [3, 4]]))
    >>> total.ravel()
    array([3., 7.], dtype=float32)
    """

    #: The description of each input, by name, in the order in which :meth:`run` takes them.
    inputs: dict[str, TensorInfo]

    def __init__(
        self,
        network: graph.Network,
        backends: Sequence[str] | None = None,
        *,
        threads: int | None = None,
        fast_math: bool = False,
        input_shapes: Mapping[str, Sequence[int]] | None = None,
        backend_options: Mapping[str, Mapping[str, Any]] | None = None,
        limits: Limits | None = None,
    ) -> None:
        backends = default_backends() if backends is None else backends
        settings = Settings(backends, threads, fast_math, input_shapes, backend_options, limits)
        self._start(Forms.of_network(network, settings))
        self.network = network

    def _start(self, forms: Forms) -> None:
        self._forms, interface = forms, forms.interface
        self._states = States(interface) if interface.states else None
        inputs = dict(interface.inputs)  # a copy, as the interface may yet go to the cache
        self.inputs = self._states.shown_inputs(inputs) if self._states else inputs
        self._binder = InputBinder(self.inputs, interface.input_aliases)
        # The last call's arrays and the form that served them; one tuple, so threads need no lock.
        self._usual: tuple[Signature | None, Any] = (None, None)

    @functools.cached_property
    def _variants(self) -> Variants:
        variants = self._forms.variants()
        self._usual = (None, None)  # it may hold a snapshot's weights
        return variants

    @functools.cached_property
    def network(self) -> graph.Network:
        """The network, as it was given."""
        return self._variants.network

    @functools.cached_property
    def outputs(self) -> dict[str, TensorInfo]:
        """The description of each output, by name, in the order in which :meth:`run` returns them."""
        declared = self._forms.interface.outputs
        outputs = {name: info for name, info in declared.items() if info}
        if len(outputs) < len(declared) or "network" in vars(self):  # which may have been changed
            outputs = self._variants.describe_outputs()
        return self._shown_outputs(outputs)

    def run(self, /, *inputs: Any, **named: Any) -> list[np.ndarray]:
        """Run on inputs given by position, by name or as one mapping.

        Each input has the model's own type and shape, in any memory order. It is a NumPy array, offers DLPack
        or the buffer protocol, or is the raw ``bytes``. The outputs are new arrays, in the model's own order
        and types. The names of a TFLite signature serve as names too.
        """
        expected, loaded = self._usual
        try:  # a call like the last one, kept short because a tiny model runs in a microsecond
            is_usual = not named and [(type(a), a.shape, a.dtype) for a in inputs] == expected
        except AttributeError:
            is_usual = False
        if is_usual:
            return loaded._execute(inputs)
        try:
            return self._call(self._execute, inputs, named)
        except MemoryError as error:
            raise out_of_memory(error) from None

    __call__ = run

    def _form_for(self, arrays: Arrays) -> tuple[Runnable[Any], Arrays]:
        form, fed = self._forms.for_inputs(arrays)
        if form is not self._usual[1]:
            shapes_suffice = not self._states and not form._deciding_inputs and fed is arrays
            self._usual = (signature(arrays) if shapes_suffice else None, form)
        return form, fed

    def _call(
        self, execute: Callable[[Arrays], list[np.ndarray]], inputs: Sequence[Any], named: Mapping[str, Any]
    ) -> list[np.ndarray]:
        """Check a call's inputs, and give them and the states to a function that runs the network."""
        arrays = self._binder.bind(inputs, named)
        return self._states.run(execute, arrays) if self._states else execute(arrays)

    def _execute(self, arrays: Arrays) -> list[np.ndarray]:
        form, fed = self._form_for(arrays)
        return form._execute(fed)

    def _run_with(
        self, execute: Execute, inputs: Sequence[Any], named: Mapping[str, Any]
    ) -> list[np.ndarray]:
        """Do what :meth:`run` does, with another way to execute each stage's loaded network."""
        variants, self._usual = self._variants, (None, None)
        return self._call(lambda arrays: execute(*variants.for_inputs(arrays, execute)), inputs, named)

    def _shown_outputs(self, outputs: dict[str, TensorInfo]) -> dict[str, TensorInfo]:
        return self._states.shown_outputs(outputs) if self._states else outputs

    def run_into(self, outputs: Destinations, /, *inputs: Any, **named: Any) -> None:
        """Run as :meth:`run` does, but write into the caller's own arrays, given as a list or by name.

        Each has its output's type and shape, and is a NumPy array or offers DLPack or the buffer protocol.
        It may be an input's array too.

        Examples
        --------
        >>> net = ann.Network()
        >>> net.add_output("y", net.add_activation(net.add_input("x", (2,)), function="square"))
        >>> table = np.zeros((2, 2), "f4")
        >>> ann.Model(net).run_into([table[1]], np.float32([2, 3]))
        >>> table.tolist()
        [[0.0, 0.0], [4.0, 9.0]]
        """

        def execute(given: Arrays) -> list[np.ndarray]:
            form, arrays = self._form_for(given)
            infos, aliases = self._shown_outputs(form.outputs), self._forms.interface.output_aliases
            return form._execute_into(arrays, bind_outputs(infos, outputs, aliases))

        self._call(execute, inputs, named)

    def run_real(self, /, *inputs: Any, **named: Any) -> list[np.ndarray]:
        """Run on real numbers: floats are quantised for the inputs that need it, and outputs dequantised.

        Plain integers, such as token ids, pass as they do in :meth:`run`.

        Examples
        --------
        >>> net = ann.Network()
        >>> x = net.add_input("x", (2,), "uint8", ann.Quantization(0.5, 10))
        >>> net.add_output("y", net.add_activation(x, function="relu"))
        >>> ann.Model(net).run_real([-1.0, 1.4])
        [array([0. , 1.5], dtype=float32)]
        """
        infos: list[TensorInfo] = []

        def execute(given: Arrays) -> list[np.ndarray]:
            form, arrays = self._form_for(given)
            infos.extend(self._shown_outputs(form.outputs).values())
            return form._execute(arrays)

        try:
            results = self._call(execute, self._binder.bind_real(inputs, named), {})
            return [i.dequantize(y) if i.is_quantized else y for i, y in zip(infos, results, strict=True)]
        except MemoryError as error:
            raise out_of_memory(error) from None

    def debug(
        self, callback: Callable[[graph.OutputSlot, np.ndarray], object], /, *inputs: Any, **named: Any
    ) -> list[np.ndarray]:
        """Run as :meth:`run` does, and call ``callback(slot, array)`` with each result of each step.

        The :class:`~armnn_py.graph.OutputSlot` has the tensor's ``name``, ``info`` and ``layer``; the array
        is a copy. These are the tensors that really exist after optimisation, in the layout that they then
        have. :meth:`with_outputs` gives those of the file.

        Examples
        --------
        >>> net = ann.Network()
        >>> net.add_output("y", net.add_activation(net.add_input("x", (2,)), function="relu", name="rectify"))
        >>> outputs = ann.Model(net).debug(lambda slot, array: print(slot.name, array), np.float32([-1, 2]))
        rectify [0. 2.]
        """
        return self._run_with(lambda loaded, arrays: loaded._debug(arrays, callback), inputs, named)

    def with_outputs(self, *names: str) -> Model:
        """Give a model with the same inputs and settings, whose outputs are the tensors of these names.

        Any tensor of the network will do, also one that is otherwise fused or folded away. A layer's name
        stands for its first result. The new model's states start afresh.

        Examples
        --------
        >>> net = ann.Network()
        >>> squares = net.add_activation(net.add_input("x", (2,)), function="square", name="squares")
        >>> net.add_output("y", net.add_activation(squares, function="bounded_relu"))
        >>> ann.Model(net).with_outputs("squares", "y").run(np.float32([2, 3]))
        [array([4., 9.], dtype=float32), array([4., 6.], dtype=float32)]
        """
        return Model(tapping.with_outputs(self.network, names), **self._variants.settings._asdict())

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

    def __getstate__(self) -> dict[str, Any]:
        states = self._states and self._states.values
        return {"network": self.network, "keywords": self._variants.settings._asdict(), "states": states}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Model.__init__(self, state["network"], **state["keywords"])
        if self._states:
            self._states.values = state["states"]

    def summary(self) -> str:
        """Describe each layer, its backend and kernel, and why a preferred backend refused it.

        For a model with named dimensions, that is the shape that ran last.
        """
        notes = summary.describe_bindings(self.network)
        if stages := self._variants.stages:
            return "\n".join(
                ["\n\nthen, with shapes that depend on data:\n".join(s.summary() for s in stages), *notes]
            )
        waiting = "The layers are chosen when the model is first run, or when input_shapes is given."
        return "\n".join([*summary.describe_tensors("input", self.inputs), *notes, waiting])


def load(
    source: Source,
    backends: Sequence[str] | None = None,
    *,
    threads: int | None = None,
    fast_math: bool = False,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
    backend_options: Mapping[str, Mapping[str, Any]] | None = None,
    limits: Limits | None = None,
) -> Model:
    """Load a model from a path or from bytes; the format is told from the content.

    The other parameters are those of :class:`Model`. On Linux, a model that runs wholly on ``CpuAcc`` is kept
    in the disk cache as a whole, so the next load of the same content only has to read it back.
    """
    backends = default_backends() if backends is None else backends
    settings = Settings(backends, threads, fast_math, input_shapes, backend_options, limits)
    model = Model.__new__(Model)
    model._start(Forms.of_file(source, settings))
    return model


def save(network: graph.Network | Model, path: str | os.PathLike[str]) -> None:
    """Save a network, or a model's network, in a file that :func:`load` opens. The write is atomic.

    The file holds the graph and its weights, and no code. Backends, options and the present values of
    states are no part of it.
    """
    if not isinstance(network, graph.Network | Model):
        raise InvalidArgumentError(f"expected a Network or a Model to save, got {type(network).__name__}")
    write_network(network.network if isinstance(network, Model) else network, path)
