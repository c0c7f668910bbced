"""Install the project as a user would, from a wheel and from a git URL, and run it with no compiler.

The wheel is made from the working tree; the git URL gives the last commit.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PIP = ["-m", "pip", "--quiet", "--disable-pip-version-check"]


def check(folder: Path, source: str) -> None:
    """Replace the environment's armnn_py by ``source``, and classify the sample picture with both models."""
    programs = folder / "venv" / "bin"
    subprocess.run([programs / "python", *PIP, "install", "--no-compile", source], check=True, cwd=folder)
    environment = {"PATH": str(programs), "HOME": tempfile.mkdtemp(dir=folder)}
    (samples,) = folder.glob("venv/lib/*/site-packages/armnn_py/samples")

    def command(*arguments: object) -> str:
        line = [programs / "armnn-py", *map(str, arguments)]
        return subprocess.check_output(line, cwd=folder, env=environment, text=True)

    for model in ("digits.onnx", "digits_int8.tflite"):
        report = json.loads(command("run", samples / model, samples / "seven.png", "--json"))
        answer = report["outputs"][0]["top"][0][0]["label"], report["backends"]
        if answer != ("seven", ["CpuAcc"]):
            sys.exit(f"installed from {source}, {model} gives {answer}")
    command("spec", "--backend", "CpuAcc", "SoftmaxLayer")
    print(f"installed from {source}: ok")
    subprocess.run([programs / "python", *PIP, "uninstall", "--yes", "armnn_py"], check=True, cwd=folder)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run([sys.executable, *PIP, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
        venv.create(folder / "venv", with_pip=True)
        (wheel,) = folder.glob("*.whl")
        check(folder, str(wheel))
        check(folder, f"git+{ROOT.as_uri()}")


if __name__ == "__main__":
    main()
