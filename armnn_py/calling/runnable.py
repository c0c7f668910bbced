"""A compiled network, which lends each call working memory of its own."""

from __future__ import annotations

import abc
import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Generic, TypeVar

import numpy as np

from armnn_py.limits import out_of_memory
from armnn_py.tensor import TensorInfo

Arrays = Sequence[np.ndarray]


class Workspace:
    """The memory and the bound code that serve one call at a time."""

    #: Each takes the input of that position.
    _writers: list[tuple[int, Callable[[np.ndarray], None]]]
    _calls: list[Callable[[], None]]
    #: Each gives an output as a new array.
    _readers: list[Callable[[], np.ndarray]]
    #: The memory of each output that is a plain array.
    _views: list[np.ndarray | None]

    def run(self, arrays: Arrays) -> list[np.ndarray]:
        """Run on checked inputs."""
        for index, write in self._writers:
            write(arrays[index])
        for call in self._calls:
            call()
        return [read() for read in self._readers]

    def run_into(self, arrays: Arrays, destinations: Sequence[np.ndarray | None]) -> list[np.ndarray]:
        """Run on checked inputs. Each output goes to its checked destination, or else to a new array."""
        for index, write in self._writers:
            write(arrays[index])
        for call in self._calls:
            call()
        results = []
        for read, view, destination in zip(self._readers, self._views, destinations, strict=True):
            if destination is not None:
                destination[...] = read() if view is None else view
            results.append(read() if destination is None else destination)
        return results


WorkspaceT = TypeVar("WorkspaceT", bound=Workspace)


class Runnable(abc.ABC, Generic[WorkspaceT]):
    """Serves any number of threads at once, and keeps a workspace for each call that was ever concurrent."""

    outputs: dict[str, TensorInfo]

    def __init__(self, first: WorkspaceT, deciding_inputs: frozenset[int]) -> None:
        self._idle = [first]
        self._is_loaded = True
        #: The positions of the inputs for whose values alone the code holds.
        self._deciding_inputs = deciding_inputs

    @abc.abstractmethod
    def _another_workspace(self) -> WorkspaceT: ...

    def _execute(self, arrays: Arrays) -> list[np.ndarray]:
        try:  # this is _workspace written out, as a context manager costs as much as a tiny model
            workspace = self._idle.pop()
        except IndexError:
            workspace = self._another_workspace()
        try:
            return workspace.run(arrays)
        except MemoryError as error:
            raise out_of_memory(error) from None
        finally:
            if self._is_loaded:
                self._idle.append(workspace)

    @contextlib.contextmanager
    def _workspace(self) -> Iterator[WorkspaceT]:
        """Borrow working memory that no other call is using."""
        try:
            workspace = self._idle.pop()
        except IndexError:
            workspace = self._another_workspace()
        try:
            yield workspace
        except MemoryError as error:
            raise out_of_memory(error) from None
        finally:
            if self._is_loaded:
                self._idle.append(workspace)

    def _execute_into(self, arrays: Arrays, destinations: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        with self._workspace() as workspace:
            return workspace.run_into(arrays, list(map(destinations.get, self.outputs)))
