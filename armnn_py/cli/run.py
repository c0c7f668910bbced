"""``armnn-py run``"""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from armnn_py.cli import options
from armnn_py.cli.results import describe_outputs, print_report
from armnn_py.cli.terminal import print_json
from armnn_py.errors import ArmnnError
from armnn_py.files.arrays import check_destination, write_arrays
from armnn_py.files.images import ImageOptions
from armnn_py.files.inputs import read_inputs
from armnn_py.files.labels import Labels
from armnn_py.model import load


@click.command("run")
@click.argument("model_path", metavar="MODEL")
@click.argument("files", metavar="[INPUT]...", nargs=-1)
@options.backends("CpuAcc, GpuAcc or CpuRef; repeat it in order of preference.  [default: CpuAcc, CpuRef]")
@options.threads
@options.fast_math
@click.option("--labels", type=Path, metavar="FILE", help="Names of the classes.  [default: the model's own]")
@click.option("--top", type=click.IntRange(1), default=5, show_default=True, help="Classes to show.")
@click.option(
    "--mean", metavar="M[,M,M]", callback=options.numbers, help="Subtracted from pixels (0 to 255)."
)
@click.option("--std", metavar="S[,S,S]", callback=options.numbers, help="Then divides the pixels.")
@click.option("--bgr", is_flag=True, help="Give the model blue, green, red; --mean and --std follow suit.")
@click.option("--size", metavar="HxW", callback=options.height_and_width, help="If the model leaves it open.")
@click.option(
    "--output", type=Path, metavar="FILE", help="Save the outputs as .npz, or a single one as .npy."
)
@click.option("--summary", is_flag=True, help="Also show each layer's backend and kernel.")
@options.as_json
def command(
    model_path: str,
    files: Sequence[str],
    backends: list[str] | None,
    threads: int | None,
    fast_math: bool,
    labels: Path | None,
    top: int,
    output: Path | None,
    summary: bool,
    as_json: bool,
    **image_options: Any,
) -> None:
    """Run a TFLite or ONNX model on pictures or arrays.

    Each INPUT is a picture or a .npy file, in the model's own order or as NAME=FILE; or a .npz file whose
    arrays are named like the inputs, or in0, in1 and so on. With no INPUT, the model runs on zeros.

    A picture is resized and laid out for its input. Without --mean and --std, 8-bit inputs get the pixels as
    they are (less 128 for int8), and others the scaling that is usual for their layout.
    """
    names = Labels.read(labels) if labels else None
    started = time.perf_counter()
    model = load(model_path, backends, threads=threads, fast_math=fast_math)
    loading = time.perf_counter() - started
    if output:
        check_destination(output, len(model.network.output_layers))
    inputs = read_inputs(model.inputs, files, ImageOptions(**image_options))

    started = time.perf_counter()
    try:
        arrays = model.run({name: given.array for name, given in inputs.items()})
    except ArmnnError as error:
        error.args = (f"{model_path} on {', '.join(files) or 'zeros'}: {error}",)
        raise
    running = time.perf_counter() - started

    loaded = model._variants.latest
    assert loaded is not None
    if output:
        write_arrays(output, dict(zip(loaded.outputs, arrays, strict=True)))
    own_names = Labels.parse(model.network.metadata.get("labels", ""), "the model")
    report = {
        "model": model_path,
        "backends": list(dict.fromkeys(step.backend for step in loaded.optimized.steps)),
        "load_seconds": loading,
        "first_run_seconds": running,
        "inputs": [given.describe(name) for name, given in inputs.items()],
        "outputs": describe_outputs(loaded.outputs, arrays, names, own_names, top),
        "saved": str(output) if output else None,
        "summary": model.summary() if summary else None,
    }
    (print_json if as_json else print_report)(report)
