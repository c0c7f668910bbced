"""The specialisations of one network: loaded when first needed, and kept while they are recent."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Set

import numpy as np

from armnn_py.backends.backend import RuntimeOptions
from armnn_py.calling.deciding import have_values, is_data, values_at
from armnn_py.calling.interface import Feedback, Interface
from armnn_py.calling.runnable import Arrays
from armnn_py.calling.settings import Settings
from armnn_py.errors import ArmnnError, InvalidArgumentError
from armnn_py.graph import BindableLayer, Network
from armnn_py.limits import checked_limits, enforcing
from armnn_py.optimizer import optimize
from armnn_py.optimizer.assignment import Preferences
from armnn_py.optimizer.specialize import Specialization, ValueNeededError, check_shapes
from armnn_py.optimizer.staging import cut
from armnn_py.runtime.runtime import Execute, LoadedNetwork, Runtime
from armnn_py.tensor import TensorInfo

_KEPT = 8


def interface_of(network: Network) -> Interface:
    """Describe a network as it is declared."""
    return Interface(
        {layer.name: layer.output.info for layer in network.input_layers},
        {layer.name: layer.descriptor.info or layer.inputs[0].known_info for layer in network.output_layers},
        network.input_aliases,
        network.output_aliases,
        [Feedback(state.input, state.output, state.initial.array) for state in network.states],
        is_fixed=False,
    )


class _Variant:
    """A loaded network and the inputs that it serves. It may be only the first of two stages."""

    def __init__(
        self,
        loaded: LoadedNetwork,
        inputs: Mapping[str, np.ndarray],
        deciding: Set[str],
        rest: Variants | None = None,
    ) -> None:
        self.loaded, self.rest = loaded, rest
        self.shapes = [array.shape for array in inputs.values()]
        positions = [position for position, name in enumerate(inputs) if name in deciding]
        self.values = values_at(positions, list(inputs.values()))

    def serves(self, shapes: list[tuple[int, ...]], arrays: Arrays) -> bool:
        return shapes == self.shapes and have_values(arrays, self.values)


class Variants:
    """Finds or loads the form of a network that fits a call's inputs."""

    def __init__(self, network: Network, settings: Settings, shared: Runtime | None = None) -> None:
        """A second stage has the ``shared`` runtime of the first."""
        self._is_last_stage = shared is not None
        backends, input_shapes = settings.backends, settings.input_shapes
        runtime = shared or Runtime(
            RuntimeOptions(settings.threads, settings.fast_math, settings.backend_options or {})
        )
        if not isinstance(network, Network):
            raise InvalidArgumentError(
                f"expected a Network, got {type(network).__name__}; files go to load()"
            )
        if not isinstance(input_shapes, Mapping | None):
            raise InvalidArgumentError(
                f"input_shapes: expected a dict of input name to shape, got {input_shapes!r}"
            )
        self.network, self.backends, self.runtime = network, backends, runtime
        self.limits = checked_limits(settings.limits)
        interface = interface_of(network)
        declared = interface.inputs
        shapes = {
            network.input_aliases.get(name, name): shape for name, shape in (input_shapes or {}).items()
        }
        check_shapes(declared, shapes)
        self.inputs = {name: info.with_shape(shapes.get(name, info.shape)) for name, info in declared.items()}
        # Replaced whole, never changed in place, so that threads need no lock. The most recent is first.
        self._recent: tuple[_Variant, ...] = ()
        #: The one form of a network whose shapes do not depend on the call.
        self.only: LoadedNetwork | None = None
        if all(info.is_concrete for info in self.inputs.values()):
            with contextlib.suppress(ValueNeededError):
                self.only = runtime.load(optimize(network, backends, input_shapes=shapes, limits=self.limits))
        else:
            Preferences(backends)  # report a wrong list now, not at the first run
        self.interface = interface._replace(inputs=self.inputs)
        if self.only:
            self.interface = self.interface._replace(outputs={**self.only.outputs}, is_fixed=True)

    @property
    def settings(self) -> Settings:
        """What makes another model like this one."""
        shapes = {name: info.shape for name, info in self.inputs.items() if info.is_concrete}
        options = self.runtime.options
        return Settings(
            self.backends, options.threads, options.fast_math, shapes, options.backend_options, self.limits
        )

    @property
    def stages(self) -> list[LoadedNetwork]:
        """What ran last: one network, or two if data decides shapes."""
        if self.only:
            return [self.only]
        variant = next(iter(self._recent), None)
        return [variant.loaded, *(variant.rest.stages if variant.rest else [])] if variant else []

    def for_inputs(
        self, arrays: Arrays, execute: Execute = LoadedNetwork._execute
    ) -> tuple[LoadedNetwork, Arrays]:
        """Give the form that gives the outputs, and its inputs: these, or what a first stage made of them.

        ``execute`` runs that stage, if there is one.
        """
        if self.only:
            return self.only, arrays
        shapes, recent = [array.shape for array in arrays], self._recent
        found = next((variant for variant in recent if variant.serves(shapes, arrays)), None)
        found = found or self._load(dict(zip(self.inputs, arrays, strict=True)), self._is_last_stage)
        if not recent or found is not recent[0]:
            self._recent = (found, *[other for other in self._recent if other is not found][: _KEPT - 1])
        return found.rest.for_inputs(execute(found.loaded, arrays)) if found.rest else (found.loaded, arrays)

    def _load(self, inputs: dict[str, np.ndarray], whole: bool) -> _Variant:
        """Load a form for these inputs: ``whole``, or else cut where data decides a shape."""
        shapes = {name: array.shape for name, array in inputs.items()}
        values = {name: array for name, array in inputs.items() if whole or not is_data(array)}
        try:
            optimized = optimize(
                self.network, self.backends, input_shapes=shapes, input_values=values, limits=self.limits
            )
        except ValueNeededError:
            with enforcing(self.limits):
                first, second, deciding = cut(self.network, shapes, values)
            if all(isinstance(layer, BindableLayer) for layer in first.layers):
                return self._load(inputs, whole=True)
            loaded = self.runtime.load(optimize(first, self.backends, limits=self.limits))
            return _Variant(
                loaded,
                inputs,
                deciding,
                Variants(second, self.settings._replace(input_shapes=None), self.runtime),
            )
        return _Variant(self.runtime.load(optimized), inputs, optimized.deciding_inputs)

    def describe_outputs(self) -> dict[str, TensorInfo]:
        """Describe the outputs as well as is possible before any call."""
        if self.only:
            return self.only.outputs
        declared = interface_of(self.network).outputs
        probed = (
            [info for info in declared.values() if info] if all(declared.values()) else self._probe_outputs()
        )
        return {name: declared[name] or info for name, info in zip(declared, probed, strict=True)}

    def _probe_outputs(self) -> list[TensorInfo]:
        """Infer the outputs for two sets of sizes, and name the dimensions that follow an input's."""
        names = sorted({n for info in self.inputs.values() for n in info.shape if isinstance(n, str)})
        trials = [{name: 32 * (i + 1 + trial) for i, name in enumerate(names)} for trial in (0, 1)]
        results = []
        for sizes in trials:
            shapes = {
                name: [sizes[n] if isinstance(n, str) else n for n in info.shape]
                for name, info in self.inputs.items()
            }
            try:
                with enforcing(self.limits):
                    network = Specialization(self.network, shapes).network
            except ArmnnError as error:
                ran = self.stages[-1].outputs if self.stages else {}
                if list(ran) == [layer.name for layer in self.network.output_layers]:  # not a first stage
                    return [info.with_shape("?" * info.rank) for info in ran.values()]
                raise InvalidArgumentError(
                    f"the outputs are not known before the first run: {error}"
                ) from None
            results.append([layer.inputs[0].info for layer in network.output_layers])
        name_of = {(trials[0][name], trials[1][name]): name for name in names}
        return [
            a.with_shape(
                m if m == n else name_of.get((m, n), "?") for m, n in zip(a.shape, b.shape, strict=False)
            )
            for a, b in zip(*results, strict=True)
        ]
