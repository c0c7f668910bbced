"""The specialisations of one network: loaded when first needed, and kept while they are recent."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence

import numpy as np

from armnn_py.backends.backend import RuntimeOptions
from armnn_py.calling.interface import Feedback, Interface
from armnn_py.calling.settings import Settings
from armnn_py.errors import ArmnnError, InvalidArgumentError
from armnn_py.graph import Network
from armnn_py.limits import checked_limits, enforcing
from armnn_py.optimizer import optimize
from armnn_py.optimizer.assignment import Preferences
from armnn_py.optimizer.specialize import Specialization, ValueNeededError, check_shapes
from armnn_py.runtime.runtime import LoadedNetwork, Runtime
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
    def __init__(self, loaded: LoadedNetwork, arrays: Sequence[np.ndarray]) -> None:
        self.loaded = loaded
        self.shapes = [array.shape for array in arrays]
        self.values = {position: arrays[position].tobytes() for position in loaded._deciding_inputs}

    def serves(self, shapes: list[tuple[int, ...]], arrays: Sequence[np.ndarray]) -> bool:
        if shapes != self.shapes:
            return False
        return not self.values or all(arrays[i].tobytes() == value for i, value in self.values.items())


class Variants:
    """Finds or loads the form of a network that fits a call's inputs."""

    def __init__(self, network: Network, settings: Settings) -> None:
        backends, input_shapes = settings.backends, settings.input_shapes
        runtime = Runtime(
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
    def latest(self) -> LoadedNetwork | None:
        """The form that ran last."""
        return self.only or next((variant.loaded for variant in self._recent), None)

    def for_inputs(self, arrays: Sequence[np.ndarray]) -> LoadedNetwork:
        """Give the form for these inputs."""
        if self.only:
            return self.only
        shapes = [array.shape for array in arrays]
        recent = self._recent
        if recent and recent[0].serves(shapes, arrays):
            return recent[0].loaded
        found = next((variant for variant in recent[1:] if variant.serves(shapes, arrays)), None)
        if found is None:
            values = dict(zip(self.inputs, arrays, strict=True))
            by_name = dict(zip(self.inputs, shapes, strict=True))
            optimized = optimize(
                self.network, self.backends, input_shapes=by_name, input_values=values, limits=self.limits
            )
            found = _Variant(self.runtime.load(optimized), arrays)
        self._recent = (found, *[variant for variant in self._recent if variant is not found][: _KEPT - 1])
        return found.loaded

    def infer_outputs(self) -> dict[str, TensorInfo]:
        """Describe the outputs, some of which are not declared, as well as is possible before any call."""
        declared = self.interface.outputs
        probed = self._probe_outputs()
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
                if self.latest:
                    return [info.with_shape("?" * info.rank) for info in self.latest.outputs.values()]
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
