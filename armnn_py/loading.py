"""Gives a model its compiled forms: from a snapshot if the cache has one, and otherwise from its network.

The importers, the optimiser and LLVM are imported only in the second case.
"""

from __future__ import annotations

import contextlib
import io
import os
import threading
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from armnn_py.calling.interface import Interface
from armnn_py.calling.runnable import Arrays, Runnable
from armnn_py.calling.settings import Settings
from armnn_py.deferred import Deferred
from armnn_py.formats.reading import (
    FolderNeededError,
    Source,
    format_of,
    naming,
    opened,
    parse_file,
    read_network,
)
from armnn_py.lifecycle import critical_section
from armnn_py.limits import current_limits
from armnn_py.snapshots.keys import circumstances
from armnn_py.snapshots.store import SnapshotStore, fits

if TYPE_CHECKING:
    from armnn_py.graph import Network
    from armnn_py.runtime import LoadedNetwork
    from armnn_py.runtime import variants as compiling
    from armnn_py.runtime.variants import Variants
    from armnn_py.snapshots import capture
    from armnn_py.snapshots.snapshot import RestoredNetwork
else:
    compiling, capture = Deferred("armnn_py.runtime.variants"), Deferred("armnn_py.snapshots.capture")


class Forms:
    """Finds the compiled form that fits a call.

    Only the first form of a model is read from the cache or written to it. Once the network is needed, it
    takes over for good, so that the weights are never held twice.
    """

    def __init__(self, interface: Interface, store: SnapshotStore | None) -> None:
        self.interface, self._store = interface, store
        self._variants: Variants | None = None
        #: What the variants will be made from. The file itself may have changed or gone by then.
        self._origin: tuple[bytes, Settings] | None = None
        #: The form that a snapshot gave, and arrays that stand for the inputs which it serves.
        self._restored: tuple[RestoredNetwork, Arrays] | None = None
        self._lock = threading.Lock()

    @classmethod
    def of_network(cls, network: Network, settings: Settings, store: SnapshotStore | None = None) -> Forms:
        """Compile a network now, if its shapes are known."""
        variants = compiling.Variants(network, settings)
        forms = cls(variants.interface, None if variants.only else store)
        forms._variants = variants
        if variants.only and store:
            _write(store, forms.interface, variants.only, _blank_inputs(forms.interface))
        return forms

    @classmethod
    def of_file(cls, source: Source, settings: Settings) -> Forms:
        """Read a model, unless the cache has it."""
        with opened(source, settings.limits) as (file, folder):
            format_of(file)  # refuse what is no model before reading all of it
            store, stamp = None, _stamp(file)
            if (described := circumstances(settings)) and fits(stamp[0]):
                model = file.read()
                if forms := cls._of_store(store := SnapshotStore(model, described), model, settings):
                    return forms
                del model  # importers read piecemeal, to hold the weights only once
            file.seek(0)
            try:
                network = parse_file(file, None)
            except FolderNeededError:  # the store's key says nothing of other files
                file.seek(0)
                network, store = parse_file(file, folder), None
            if _stamp(file) != stamp:
                store = None
        with naming(source):
            return cls.of_network(network, settings, store)

    @classmethod
    def _of_store(cls, store: SnapshotStore, model: bytes, settings: Settings) -> Forms | None:
        if not (interface := store.read_interface()):
            return None
        forms = cls(interface, None if interface.is_fixed else store)
        shapes = {name: tuple(shape) for name, shape in (settings.input_shapes or {}).items()}
        forms._origin = (
            model,
            settings._replace(
                backends=tuple(settings.backends),
                input_shapes=shapes,
                backend_options=None,
                limits=current_limits(),
            ),
        )
        return None if interface.is_fixed and not forms._restore(store, _blank_inputs(interface)) else forms

    def for_inputs(self, arrays: Arrays) -> tuple[Runnable[Any], Arrays]:
        """Give the form for these checked inputs, and what to run it on; see ``Variants.for_inputs``."""
        if restored := self._restored_for(arrays):
            return restored, arrays
        if self._store or not self._variants:
            with critical_section(), self._lock:
                store, self._store = self._store, None
                if store and not self._variants:
                    self._restore(store, arrays)
                if restored := self._restored_for(arrays):
                    return restored, arrays
                loaded, fed = self._take_over().for_inputs(arrays)
                if store and fed is arrays:
                    _write(store, self.interface, loaded, arrays)
                return loaded, fed
        return self._variants.for_inputs(arrays)

    def variants(self) -> Variants:
        """Give the network's own forms, the one that ran last among them."""
        with critical_section(), self._lock:
            self._store = None  # whoever has the network may change it
            restored, variants = self._restored, self._take_over()
            if restored:
                variants.for_inputs(restored[1])
        return variants

    def _take_over(self) -> Variants:
        if not self._variants:
            assert self._origin
            model, settings = self._origin
            self._variants = compiling.Variants(read_network(model, limits=settings.limits), settings)
            self.interface = self._variants.interface
        self._origin = self._restored = None
        return self._variants

    def _restore(self, store: SnapshotStore, arrays: Arrays) -> bool:
        network = store.restore([array.shape for array in arrays])
        if network and network.snapshot.serves(arrays):
            decided = network.snapshot.decided_by
            stand_ins = [a.copy() if n in decided else _blank(a.shape, a.dtype) for n, a in enumerate(arrays)]
            self._restored = network, stand_ins
        return self._restored is not None

    def _restored_for(self, arrays: Arrays) -> RestoredNetwork | None:
        if not (restored := self._restored):
            return None
        network, served = restored
        same_shapes = self.interface.is_fixed or [a.shape for a in arrays] == [a.shape for a in served]
        return network if same_shapes and network.snapshot.serves(arrays) else None


def _stamp(file: BinaryIO) -> tuple[int, ...]:
    """Give a file's size, and what else changes when it is written."""
    if isinstance(file, io.BytesIO):
        return (len(file.getvalue()),)
    status = os.fstat(file.fileno())
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _blank(shape: tuple[int, ...], dtype: np.dtype[Any]) -> np.ndarray:
    return np.broadcast_to(np.zeros((), dtype), shape)


def _blank_inputs(interface: Interface) -> Arrays:
    return [_blank(info.shape, info.dtype) for info in interface.inputs.values()]


def _write(store: SnapshotStore, interface: Interface, loaded: LoadedNetwork, arrays: Arrays) -> None:
    with critical_section(), contextlib.suppress(MemoryError):
        if captured := capture.capture(loaded, arrays):
            store.write(interface, [array.shape for array in arrays], *captured)
