"""Finds OpenCL drivers and devices, and says what to do when there are none."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from armnn_py.compute.target import Target
from armnn_py.errors import BackendError

_ICD_FOLDER = Path("/etc/OpenCL/vendors")
_LIBRARY_FOLDERS = [
    Path(root, folder)
    for root in ("/usr", "/usr/local", "/vendor", "/system/vendor")
    for folder in (
        "lib",
        "lib64",
        "lib/aarch64-linux-gnu",
        "lib/aarch64-linux-gnu/mali",
        "lib/egl",
        "lib64/egl",
    )
]
_INSTALL = (
    "Install your GPU maker's OpenCL driver, or PoCL to run OpenCL on the CPU: "
    "pip install 'pyopencl[pocl]' on Linux x86-64, or the system's pocl-opencl-icd package elsewhere."
)
_opened_by: list[int] = []  # the process that first used OpenCL


def is_forked() -> bool:
    """Tell whether this is a forked child, where the driver's threads are gone and any call could hang."""
    return bool(_opened_by) and _opened_by[0] != os.getpid()


def check_not_forked() -> None:
    """Raise in a forked child."""
    if is_forked():
        raise BackendError(
            "GpuAcc cannot be used after fork, because OpenCL was opened in the parent process; "
            "start workers with multiprocessing's 'spawn' method, or load the model after forking"
        )


def unregistered_mali() -> Path | None:
    """Find a Mali driver that no ICD file names, as board images often ship it."""
    with contextlib.suppress(OSError):
        if any(b"mali" in file.read_bytes().lower() for file in _ICD_FOLDER.glob("*.icd")):
            return None
    names = ("libmali.so*", "libGLES_mali.so*")
    return next((path for folder in _LIBRARY_FOLDERS for n in names for path in sorted(folder.glob(n))), None)


def no_driver_advice() -> str:
    """Say how to get a driver on this machine."""
    if mali := unregistered_mali():
        return (
            f"found the Mali driver {mali}, but no ICD file names it and loading it gave no device. "
            "Check that you may read and write /dev/mali0, and register the driver with: "
            f"sudo mkdir -p {_ICD_FOLDER} && echo {mali} | sudo tee {_ICD_FOLDER}/mali.icd"
        )
    return f"no OpenCL driver was found. {_INSTALL}"


@functools.cache
def _devices() -> list[Any] | str:
    """Give all devices, GPUs first, or the reason why there is none."""
    try:
        import pyopencl as cl
    except ImportError as error:
        return f"pyopencl does not load ({error}). {_INSTALL}"
    _opened_by.append(os.getpid())
    # PoCL would otherwise compile each cached kernel once more at its first launch, for no gain.
    os.environ.setdefault("POCL_WORK_GROUP_SPECIALIZATION", "0")
    # The loader in pyopencl's wheels takes a driver's own path here, and reads it once.
    mali = None if "OCL_ICD_VENDORS" in os.environ else unregistered_mali()
    if mali:
        os.environ["OCL_ICD_VENDORS"] = str(mali)
    devices = []
    with contextlib.suppress(cl.Error):
        for platform in cl.get_platforms():
            with contextlib.suppress(cl.Error):
                devices += [d for d in platform.get_devices() if d.available and d.compiler_available]
    if mali:
        del os.environ["OCL_ICD_VENDORS"]
    return sorted(devices, key=lambda device: not is_gpu(device)) or no_driver_advice()


def find_devices() -> list[Any]:
    """Give pyopencl's devices, GPUs first."""
    check_not_forked()
    found = _devices()
    if isinstance(found, str):
        raise BackendError(found)
    return found


def is_gpu(device: Any) -> bool:
    """Tell whether a device is anything but a CPU."""
    import pyopencl as cl

    return not device.type & cl.device_type.CPU


def describe(device: Any) -> str:
    """Name a device and its platform."""
    return f"{device.name.strip()} ({device.platform.name.strip()})"


def choose_device(devices: Sequence[Any], wanted: int | str | None) -> Any:
    """Pick by position, by ``gpu`` or ``cpu``, or by part of the name; by default the first."""
    text = str("" if wanted is None else wanted).strip().lower()
    for position, device in enumerate(devices):
        if text.isdecimal():
            fits = int(text) == position
        else:
            fits = (
                is_gpu(device) == (text == "gpu")
                if text in ("gpu", "cpu")
                else text in describe(device).lower()
            )
        if fits:
            return device
    listed = "; ".join(f"{position}: {describe(device)}" for position, device in enumerate(devices))
    raise BackendError(f"no OpenCL device matches {wanted!r}; there are {listed}")


def device_target(device: Any, gpu_shape: bool) -> Target:
    """Tell kernels what a device likes, from what it reports."""
    units = device.max_compute_units
    if gpu_shape:
        most = min(
            128, device.max_work_group_size, device.max_work_item_sizes[0], device.local_mem_size // 64
        )
        return Target(
            4,
            32,
            units,
            widest=4,
            multiplies_by_lane=True,
            is_gpu=True,
            group_size=1 << max(most, 1).bit_length() - 1,
        )
    lanes = min(max(device.native_vector_width_float, 4), 16)
    return Target(lanes, 16 if lanes == 8 else 32, units, scratch_bytes=0 if is_gpu(device) else 48 * 1024)
