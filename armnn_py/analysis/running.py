"""Runs a model on files, saves what was asked for, and tells what happened."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from armnn_py.analysis.preparing import Progress, silent
from armnn_py.analysis.timing import percentiles, time_runs
from armnn_py.errors import ArmnnError, InvalidArgumentError
from armnn_py.files.arrays import check_destination, write_arrays
from armnn_py.files.boxes import draw_boxes, find_detections
from armnn_py.files.images import ImageOptions
from armnn_py.files.inputs import read_inputs
from armnn_py.files.labels import Labels
from armnn_py.files.text import write_text
from armnn_py.model import Model
from armnn_py.runtime import LoadedNetwork
from armnn_py.tensor import TensorInfo


@dataclasses.dataclass(frozen=True)
class Job:
    """The files of one run, and how to treat them."""

    files: Sequence[str]
    pictures: ImageOptions
    quantize: bool
    dequantize: bool
    iterations: int
    threshold: float
    #: Where the outputs go: as NumPy's files, as text, and as boxes on the picture.
    output: Path | None
    text_files: Sequence[str]
    draw: Path | None

    @property
    def is_folder(self) -> bool:
        """Whether the one input is a folder."""
        return len(self.files) == 1 and Path(self.files[0]).is_dir()

    def for_each_file(self) -> list[Job]:
        """Make a job of each file in the folder. ``output`` and ``draw`` then name folders."""
        if self.text_files:
            raise InvalidArgumentError("-w is for one run; with a folder, give --output FOLDER")
        try:
            paths = sorted(p for p in Path(self.files[0]).iterdir() if p.is_file() and p.name[0] != ".")
            for folder in filter(None, (self.output, self.draw)):
                folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InvalidArgumentError(f"{error.filename}: cannot be used ({error.strerror})") from None
        if not paths:
            raise InvalidArgumentError(f"{self.files[0]}: the folder has no files")
        return [
            dataclasses.replace(
                self,
                files=[str(path)],
                output=self.output and self.output / f"{path.name}.npz",
                draw=self.draw and self.draw / f"{path.name}.png",
            )
            for path in paths
        ]


def backends_of(stages: Sequence[LoadedNetwork]) -> list[str]:
    """List the backends that run a step, in the order in which they first do."""
    return list(dict.fromkeys(step.backend for stage in stages for step in stage.optimized.steps))


def run_job(
    model: Model, job: Job, labels: Labels, progress: Progress = silent
) -> tuple[dict[str, TensorInfo], list[np.ndarray], dict[str, Any]]:
    """Give the outputs' descriptions, their values, and a report."""
    count = len(model.network.output_layers) - len({state.output for state in model.network.states})
    if job.output:
        check_destination(job.output, count)
    if job.text_files and len(job.text_files) != count:
        raise InvalidArgumentError(f"-w names {len(job.text_files)} files, but there are {count} outputs")
    inputs = read_inputs(model.inputs, job.files, job.pictures, job.quantize)
    fed = [given.array for given in inputs.values()]
    arrays: list[np.ndarray] = []
    model.reset()
    try:
        (first,) = time_runs(lambda: arrays.extend(model.run(*fed)), 1)
    except ArmnnError as error:
        error.args = (f"on {', '.join(job.files) or 'zeros'}: {error}",)
        raise
    later = time_runs(lambda: model.run(*fed), job.iterations - 1, 0, progress) if job.iterations > 1 else []
    stages = model._variants.stages
    infos = model._shown_outputs(stages[-1].outputs)
    outputs = dict(zip(infos, arrays, strict=True))
    _save(job, infos, outputs)
    detections = find_detections(stages[-1].optimized.network, outputs, labels, job.threshold)
    if job.draw:
        picture = next((given.picture for given in inputs.values() if given.picture), None)
        if detections is None or picture is None:
            raise InvalidArgumentError(
                "--draw needs a picture, and a model that ends in DetectionPostProcess"
            )
        draw_boxes(picture, detections, job.draw)
    report = {
        "backends": backends_of(stages),
        "first_run_seconds": first,
        "later_runs_seconds": percentiles(later) if later else None,
        "inputs": [given.describe(name) for name, given in inputs.items()],
        "detections": detections,
        "saved": ", ".join(str(path) for path in (job.output, *job.text_files, job.draw) if path) or None,
    }
    return infos, arrays, report


def _save(job: Job, infos: Mapping[str, TensorInfo], outputs: Mapping[str, np.ndarray]) -> None:
    saved = {
        name: info.dequantize(outputs[name]) if job.dequantize and info.is_quantized else outputs[name]
        for name, info in infos.items()
    }
    if job.output:
        write_arrays(job.output, saved)
    for file, (name, array) in zip(job.text_files, saved.items(), strict=False):
        write_text(Path(file), name, array)
