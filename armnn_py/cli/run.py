"""``armnn-py run``"""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from armnn_py.analysis.preparing import Progress, load_shaped
from armnn_py.analysis.running import Job, run_job
from armnn_py.cli import execute_network, options
from armnn_py.cli.results import describe_outputs, print_report
from armnn_py.cli.terminal import print_json, progress
from armnn_py.errors import ArmnnError
from armnn_py.files.images import ImageOptions
from armnn_py.files.labels import Labels
from armnn_py.formats.reading import naming
from armnn_py.runtime.summary import printable


@click.command("run")
@click.argument("arguments", metavar="MODEL [INPUT]...", nargs=-1)
@options.preferred_backends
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
@click.option("--draw", type=Path, metavar="FILE", help="Save the picture with a detection model's boxes.")
@click.option(
    "--threshold",
    type=float,
    callback=options.not_nan,
    default=0.5,
    show_default=True,
    help="The least score of a box.",
)
@click.option("--summary", is_flag=True, help="Also show each layer's backend and kernel.")
@execute_network.flags
@options.shapes
@options.gpu
@options.as_json
def command(
    arguments: Sequence[str],
    backends: list[str] | None,
    labels: Path | None,
    top: int,
    summary: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Run a model on pictures, arrays, sound or text.

    Each INPUT is a picture, a .npy file, a WAV file or numbers as text, in the model's own order or as
    NAME=FILE; or a .npz file whose arrays are named like the inputs, or in0, in1 and so on. With no INPUT,
    the model runs on zeros. With a folder, it runs on each file, and --output and --draw name folders.

    A picture is resized and laid out for its input. Without --mean and --std, 8-bit inputs get the pixels as
    they are (less 128 for int8), and others the scaling that is usual for their layout.
    """
    model_path, files, backends = execute_network.resolve(arguments, backends, given)
    names = Labels.read(labels) if labels else None
    pictures = ImageOptions(**{name: given.pop(name) for name in ("mean", "std", "bgr", "size")})
    fields = ("quantize", "dequantize", "iterations", "threshold", "output", "text_files", "draw")
    job = Job(files, pictures, **{name: given.pop(name) for name in fields})
    backend_options, outputs = options.gpu_options(backends, given), given.pop("outputs")

    started = time.perf_counter()
    with progress():
        model = load_shaped(model_path, backends, backend_options=backend_options, **given)
        with naming(model_path):
            model = model.with_outputs(*outputs) if outputs else model
    loading = time.perf_counter() - started
    names = names or Labels.parse(model.network.metadata.get("labels", ""), "the model")

    def report_on(job: Job, names: Labels, show: Progress) -> dict[str, Any]:
        infos, arrays, report = run_job(model, job, names, show)
        classes = names if report["detections"] is None else None
        return {
            "model": model_path,
            "load_seconds": loading,
            **report,
            "outputs": describe_outputs(infos, arrays, classes, top),
            "summary": model.summary() if summary else None,
        }

    if not job.is_folder:
        with progress() as show:
            report = report_on(job, names, show)
        (print_json if as_json else print_report)(report)
        return
    reports, jobs = [], job.for_each_file()
    with progress() as show:
        for done, each in enumerate(jobs):
            show("Files", done, len(jobs))
            try:
                reports.append({"file": each.files[0], **report_on(each, names, show)})
            except ArmnnError as error:  # one stray file should not cost the others' results
                reports.append({"file": each.files[0], "error": str(error)})
    _print_all(reports, as_json)


def _print_all(reports: Sequence[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        print_json(reports)
    for report in reports:
        if "error" in report:
            click.echo(f"Error: {printable(report['error'])}", err=True)
        elif not as_json:
            print_report(report)
    if any("error" in report for report in reports):
        raise SystemExit(1)
