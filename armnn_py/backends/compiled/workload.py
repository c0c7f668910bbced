"""A workload made of kernel launches, and the factory that makes and links such workloads."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from armnn_py.backends.backend import LayerSupport, WorkloadFactory
from armnn_py.backends.compiled.cookbook import recipe_for
from armnn_py.backends.compiled.plan import Plan
from armnn_py.backends.memory import MemoryManager, TensorHandle
from armnn_py.backends.workload import BaseWorkload, LayerT, Status
from armnn_py.compute.kernel import KernelLimitError, Launch
from armnn_py.compute.target import Target
from armnn_py.errors import LimitError, UnsupportedError
from armnn_py.graph import Layer, OutputSlot


class CompiledWorkloadFactory(WorkloadFactory):
    """Plans workloads for one target. Nothing is compiled until they are linked."""

    def __init__(self, support: LayerSupport, memory: MemoryManager, target: Target) -> None:
        super().__init__(support, memory)
        self._target = target

    def create_workload(
        self, layer: Layer[Any], tensors: Mapping[OutputSlot, TensorHandle], tail: Sequence[Layer[Any]] = ()
    ) -> BaseWorkload[Any]:
        workload = self.support.workload_type(layer)
        if workload is None or not issubclass(workload, CompiledWorkload):
            raise UnsupportedError(f"{layer}: {self.support.is_layer_supported(layer).reason}")
        return workload(layer, tensors, tail, factory=self)

    def _write(self, plan: Plan) -> list[Launch]:
        return write_plan(plan)


def write_plan(plan: Plan) -> list[Launch]:
    """Follow the recipe of a plan's layer."""
    recipe = recipe_for(plan.layer)
    assert recipe is not None
    if any(slot.info.size for slot in plan.layer.outputs):
        recipe.write(plan, plan.layer)
    return plan.launches


class CompiledWorkload(BaseWorkload[LayerT]):
    """Runs a layer, and its fused tail, as launches of generated kernels."""

    def __init__(
        self,
        layer: LayerT,
        tensors: Mapping[OutputSlot, TensorHandle],
        tail: Sequence[Layer[Any]] = (),
        *,
        factory: CompiledWorkloadFactory,
    ) -> None:
        super().__init__(layer, tensors, tail)
        self._factory = factory
        self._launches = factory._write(Plan(layer, self.tail, self.tensors, factory.memory, factory._target))

    @classmethod
    def validate(cls, layer: LayerT) -> Status:
        recipe = recipe_for(layer)
        if recipe is None:
            return Status(False, f"there is no {layer.kind} kernel")
        reason = recipe.refusal(layer) if recipe.refusal else None
        return Status(False, reason) if reason else super().validate(layer)

    @property
    def kernel(self) -> str:
        return " + ".join(dict.fromkeys(launch.kernel.label for launch in self._launches)) or "none needed"

    @functools.cached_property
    def _alone(self) -> Callable[[], None]:
        return self._factory.link([self])

    def execute(self) -> None:
        self._alone()


@contextlib.contextmanager
def naming_layers(workloads: Sequence[BaseWorkload[Any]]) -> Iterator[None]:
    """Name the layer of a kernel that proves too large while a block compiles workloads."""
    try:
        yield
    except KernelLimitError as error:
        refusal, kernel = error.args
        owner = next(w for w in workloads if any(launch.kernel is kernel for launch in launches_of([w])))
        raise LimitError(f"{owner.layer}: {refusal}") from None


def launches_of(workloads: Sequence[BaseWorkload[Any]]) -> list[Launch]:
    """List the launches of consecutive workloads."""
    return [launch for w in workloads if isinstance(w, CompiledWorkload) for launch in w._launches]
