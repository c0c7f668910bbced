"""Watches what the optimiser and the runtime do while an example runs.

It wraps their methods for the length of a block, so that ordinary runs pay nothing for it. The wrapping is
seen by every thread.
"""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from unittest import mock

import numpy as np

from armnn_py.backends import BaseWorkload
from armnn_py.graph import Layer
from armnn_py.optimizer.assignment import Preferences, Step
from armnn_py.runtime.execution import Execution, Task


@dataclass
class Observation:
    """The tasks that ran, and the steps that no listed backend would take."""

    tasks: list[Task] = field(default_factory=list)
    refused: list[Step] = field(default_factory=list)


def _spoiled(values: np.ndarray) -> np.ndarray:
    """Give values that are each wrong by 1; a float so large that it would absorb the 1 is halved."""
    if values.dtype == bool:
        return ~values
    wrong = values + 1
    return np.where(wrong == values, values / 2, wrong) if values.dtype.kind == "f" else wrong


@contextlib.contextmanager
def observing(passes: bool = True, broken: type[BaseWorkload[Any]] | None = None) -> Iterator[Observation]:
    """Watch a block. Without ``passes`` no layer is rewritten; a ``broken`` workload gives wrong outputs."""
    seen = Observation()
    real_choose, real_run, real_stepwise = Preferences.choose, Execution.run, Execution.run_stepwise

    def choose(preferences: Preferences, layer: Layer[Any]) -> Step:
        step = real_choose(preferences, layer)
        if not step.backend:
            seen.refused.append(step)
        return step

    def execute_wrongly(task: Task) -> None:
        task.workload.execute()
        if type(task.workload) is broken:
            for handle in task.workload.outputs:
                handle.write(np.asarray(_spoiled(handle.read())))

    def run(
        execution: Execution, arrays: Sequence[np.ndarray], execute: Callable[[Task], None] | None = None
    ) -> list[np.ndarray]:
        execute = execute_wrongly if broken else execute
        outputs = real_stepwise(execution, arrays, execute) if execute else real_run(execution, arrays)
        seen.tasks += execution.tasks
        return outputs

    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.object(Preferences, "choose", choose))
        stack.enter_context(mock.patch.multiple(Execution, run=run, run_stepwise=run))
        stack.enter_context(mock.patch("armnn_py.loading.circumstances", return_value=None))  # no snapshots
        if not passes:
            optimizer = importlib.import_module("armnn_py.optimizer.optimize")
            stack.enter_context(mock.patch.multiple(optimizer, PHASES=(), fuse=list))
        yield seen
