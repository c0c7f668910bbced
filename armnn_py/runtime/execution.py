"""The memory and workloads that serve one call at a time."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeGuard

import numpy as np

from armnn_py.backends import (
    BackendContext,
    BaseWorkload,
    HostTensorHandle,
    TensorHandle,
    WorkloadFactory,
    get_backend,
)
from armnn_py.calling.runnable import Arrays, Workspace
from armnn_py.errors import BackendError, LimitError
from armnn_py.graph import InputLayer, OutputSlot
from armnn_py.limits import asked_by, enforcing
from armnn_py.optimizer import OptimizedNetwork, Step


@dataclass
class Task:
    """A step with its workload, and the copies from other backends that come before it."""

    step: Step
    workload: BaseWorkload[Any]
    factory: WorkloadFactory
    copies: list[tuple[TensorHandle, TensorHandle]] = field(default_factory=list)
    #: Whether the task has run on its own, so that it has nothing left to compile.
    is_linked: bool = False

    def copy_inputs(self) -> None:
        for source, destination in self.copies:
            destination.write(source.read())

    def execute(self) -> None:
        """Run this task alone, and wait for it."""
        self.workload.execute()
        self.is_linked = True
        self.factory.finish()


def _is_plain(handle: TensorHandle) -> TypeGuard[HostTensorHandle]:
    """Tell whether a handle is just an array, whose own methods save a Python call on each run."""
    return (type(handle).read, type(handle).write) == (HostTensorHandle.read, HostTensorHandle.write)


def _writer(handle: TensorHandle) -> Callable[[np.ndarray], None]:
    return functools.partial(handle.array.__setitem__, ...) if _is_plain(handle) else handle.write


class Execution(Workspace):
    """An optimised network bound to working memory on each of its backends."""

    def __init__(self, optimized: OptimizedNetwork, contexts: Mapping[str, BackendContext]) -> None:
        with enforcing(optimized.limits):
            self._build(optimized, contexts)

    def _build(self, optimized: OptimizedNetwork, contexts: Mapping[str, BackendContext]) -> None:
        self.factories = {name: get_backend(name).create_workload_factory(c) for name, c in contexts.items()}
        self._homes: dict[OutputSlot, dict[str, TensorHandle]] = {}
        network, steps = optimized.network, optimized.steps
        for name, factory in self.factories.items():
            factory.preview([step.layers for step in steps if step.backend == name])

        for step in steps:  # an input is written straight to each backend that reads it
            for slot in step.inputs:
                if isinstance(slot.layer, InputLayer) and step.backend not in self._homes.get(slot, ()):
                    self._allocate(slot, step.backend)
        for layer in network.output_layers:
            if isinstance(layer.inputs[0].layer, InputLayer) and layer.inputs[0] not in self._homes:
                self._allocate(layer.inputs[0], next(iter(contexts)))
        self._inputs = [
            (layer.binding_id, handle)
            for layer in network.input_layers
            for handle in self._homes.get(layer.output, {}).values()
        ]

        self.tasks = [self._prepare(step, time) for time, step in enumerate(steps)]
        self._set_time(len(steps))
        self._outputs = [self._keep(layer.inputs[0]) for layer in network.output_layers]
        for factory in self.factories.values():
            try:
                factory.memory.acquire()
            except LimitError as error:
                largest = max(self._homes, key=lambda slot: slot.info.nbytes)
                raise LimitError(
                    f"the largest tensor is {largest.name!r} ({largest.info}); {error}"
                ) from None
        self._calls = self._link()
        self._writers = [(index, _writer(handle)) for index, handle in self._inputs]
        self._readers = [handle.array.copy if _is_plain(handle) else handle.read for handle in self._outputs]
        self._views = [handle.array if _is_plain(handle) else None for handle in self._outputs]

    def _set_time(self, time: int) -> None:
        for factory in self.factories.values():
            factory.memory.step = time

    def _allocate(self, slot: OutputSlot, backend: str) -> TensorHandle:
        try:
            handle = self.factories[backend].memory.allocate(slot.info)
        except BackendError as error:
            raise BackendError(f"tensor {slot.name!r}: {error}") from None
        self._homes.setdefault(slot, {})[backend] = handle
        return handle

    def _keep(self, slot: OutputSlot) -> TensorHandle:
        """Give the handle in which a tensor was produced, and keep it until now."""
        backend, handle = next(iter(self._homes[slot].items()))
        self.factories[backend].memory.touch(handle)
        return handle

    def _prepare(self, step: Step, time: int) -> Task:
        self._set_time(time)
        factory = self.factories[step.backend]
        tensors: dict[OutputSlot, TensorHandle] = {}
        copies = []
        for slot in step.inputs:
            if slot.constant is not None:
                tensors[slot] = factory.memory.constant(slot.constant)
                continue
            if step.backend not in self._homes[slot]:
                copies.append((self._keep(slot), self._allocate(slot, step.backend)))
            tensors[slot] = self._homes[slot][step.backend]
            factory.memory.touch(tensors[slot])
        head, *tail = step.layers
        for slot in step.outputs:
            if head.is_view and head.inputs[0].constant is None:
                tensors[slot] = factory.memory.create_handle(slot.info, parent=tensors[head.inputs[0]])
                self._homes[slot] = {step.backend: tensors[slot]}
            else:
                tensors[slot] = self._allocate(slot, step.backend)
        with asked_by(head):
            return Task(step, factory.create_workload(head, tensors, tail), factory, copies)

    def _link(self) -> list[Callable[[], None]]:
        """Make one call of each run of tasks that share a backend."""
        calls: list[Callable[[], None]] = []
        for backend, group in itertools.groupby(self.tasks, key=lambda task: task.step.backend):
            runs: list[list[Task]] = []
            for task in group:
                if task.copies or not runs:
                    runs.append([])
                runs[-1].append(task)
            for run in runs:
                if run[0].copies:
                    calls.append(run[0].copy_inputs)
                calls.append(self.factories[backend].link([task.workload for task in run]))
        return calls

    def run_stepwise(self, arrays: Arrays, execute: Callable[[Task], None]) -> list[np.ndarray]:
        """Run on checked inputs, with a function whose job it is to execute each task."""
        for index, write in self._writers:
            write(arrays[index])
        for task in self.tasks:
            task.copy_inputs()
            execute(task)
        return [read() for read in self._readers]

    def release(self) -> None:
        """Give the working memory back."""
        self._calls, self._writers, self._readers, self._views = [], [], [], []
        for factory in self.factories.values():
            factory.memory.release()
