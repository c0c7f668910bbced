"""NumPy's ``.npy`` and ``.npz`` files. Nothing is ever unpickled."""

from __future__ import annotations

import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from armnn_py.errors import InvalidArgumentError, ParseError
from armnn_py.files.access import writing

NPY_MAGIC = b"\x93NUMPY"
NPZ_MAGIC = b"PK"


def read_arrays(path: Path) -> np.ndarray | dict[str, np.ndarray]:
    """Read the array of a ``.npy`` file, or those of a ``.npz`` file by name."""
    try:
        with path.open("rb") as file:
            content = np.load(file, allow_pickle=False)
            if isinstance(content, np.ndarray):
                return content
            return {name: value for name, value in content.items() if isinstance(value, np.ndarray)}
    except Exception as error:  # a damaged header or archive raises errors of many kinds
        raise ParseError(f"{path}: expected a NumPy file that holds numbers: {error}") from None


def check_destination(path: Path, count: int) -> None:
    """Refuse a file name whose format cannot hold ``count`` arrays."""
    if path.suffix != ".npz" and (path.suffix, count) != (".npy", 1):
        expected = ".npy or .npz" if count == 1 else f".npz, for the model's {count} outputs"
        raise InvalidArgumentError(f"{path}: expected a name that ends in {expected}")


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    """Save arrays by name as ``.npz``, or a single one as ``.npy``."""
    check_destination(path, len(arrays))
    with writing(path):
        if path.suffix == ".npy":
            np.save(path, next(iter(arrays.values())))
            return
        with zipfile.ZipFile(path, "w") as archive:  # np.savez cannot take an array named "file"
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array)
