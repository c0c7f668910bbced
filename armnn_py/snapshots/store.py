"""The cache's entries for one model file under one set of circumstances."""

from __future__ import annotations

import hashlib
import pickle
from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.cache import read_entry, read_entry_into, size_limit, write_entry
from armnn_py.calling.interface import Interface
from armnn_py.snapshots.snapshot import RestoredNetwork, Snapshot
from armnn_py.tensor import Shape, aligned_bytes

#: A model that needs more than one such part of the cache is not stored: it would push all others out.
_PARTS = 4


def fits(nbytes: int) -> bool:
    """Tell whether the cache has room for a model of this size."""
    return nbytes < size_limit() // _PARTS


class SnapshotStore:
    """Holds the model's interface, and a snapshot for each set of input shapes.

    Entries are pickles, which need no more trust than the machine code in them. Blocks of constants are
    named by their content, so shapes and settings share them.
    """

    def __init__(self, model: bytes, circumstances: str) -> None:
        self._identity = hashlib.sha256(model).hexdigest() + circumstances

    def _key(self, shapes: Sequence[Shape] | None) -> str:
        return hashlib.sha256(f"{self._identity}{shapes}".encode()).hexdigest()

    def _read(self, shapes: Sequence[Shape] | None) -> Any:
        content = read_entry("models", self._key(shapes))
        return content and pickle.loads(content)

    def read_interface(self) -> Interface | None:
        """Give the interface, if a snapshot of the model has been stored."""
        return self._read(None)

    def restore(self, shapes: list[Shape]) -> RestoredNetwork | None:
        """Give the network for inputs of these shapes, if all of it is there."""
        if not (found := self._read(shapes)):
            return None
        snapshot, listed = found
        blocks = {key: aligned_bytes(size) for key, size in listed}
        if not all(read_entry_into("weights", key, block.data) for key, block in blocks.items()):
            return None
        try:
            return RestoredNetwork(snapshot, [blocks[key] for key, _ in listed])
        except OSError:
            return None

    def write(
        self, interface: Interface, shapes: list[Shape], snapshot: Snapshot, blocks: Sequence[np.ndarray]
    ) -> None:
        """Store a snapshot, each entry after those that it names."""
        if not fits(sum(block.nbytes for block in blocks)):
            return
        listed = [(hashlib.sha256(block.data).hexdigest(), block.nbytes) for block in blocks]
        for (key, _), block in dict(zip(listed, blocks, strict=True)).items():
            write_entry("weights", key, block.data)
        write_entry("models", self._key(shapes), pickle.dumps((snapshot, listed)))
        write_entry("models", self._key(None), pickle.dumps(interface))
