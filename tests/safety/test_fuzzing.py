"""A short, seeded part of ``make fuzz``, and proof that its supervisor notices each kind of fault."""

import os
import subprocess
import sys
from pathlib import Path

from tests.processes import run_python
from tests.safety.counts import on_linux

pytestmark = on_linux
ROOT = Path(__file__).parents[2]


def fuzz(folder, *arguments, **environment):
    command = [sys.executable, "-m", "fuzz", *arguments, "--folder", folder]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True)
    logs = [path.read_text() for path in folder.glob("*/*.log")]
    assert done.returncode == 0, "\n".join([done.stdout, done.stderr, *logs])
    return done.stdout


def test_mutated_files_run_or_are_refused(tmp_path):
    report = fuzz(tmp_path, "models", "0:300")
    assert "300 models, 0 faults" in report
    for extension in ("tflite", "onnx", "annpy", "armnn", "tuning"):
        assert f"{extension} ran" in report and f"{extension} refused" in report


def test_random_graphs_agree_on_all_backends(tmp_path):
    assert "10 graphs agreed" in fuzz(tmp_path, "graphs", "0:1")


def test_the_supervisor_keeps_each_fault_and_goes_on(tmp_path):
    code = f"""
        import ctypes, itertools, pathlib, types
        from fuzz.supervisor import supervise
        cases = [lambda: 1 / 0, lambda: ctypes.string_at(8), lambda: sum(itertools.count())]
        cases += [lambda: bytearray(2**31), lambda: "ran"]
        fuzzer = types.SimpleNamespace(
            SECONDS=1, prepare=list, make=lambda n: ("case", bytes(n)), check=lambda _, b: cases[len(b)]()
        )
        for _, outcome in supervise(fuzzer, range(5), pathlib.Path({str(tmp_path)!r})):
            print(outcome)
    """
    first, crash, hang, *rest = run_python(code, PYTHONPATH=ROOT, OPENBLAS_NUM_THREADS=1).splitlines()
    assert [first, crash, *rest] == ["case FAILED", "died of SIGSEGV FAILED", "case FAILED", "case ran"]
    assert hang in ("died of SIGPROF FAILED", "died of SIGALRM FAILED")
    assert sorted(path.name for path in tmp_path.glob("*.case")) == [f"{n}.case" for n in range(4)]
