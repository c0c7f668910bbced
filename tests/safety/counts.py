"""With ``ARMNN_PY_FULL_COUNTS=1``, as under ``make fuzz``, the tests of this folder repeat far more often."""

import os
import sys

import pytest

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses fork, signals and /proc")


def count(usual, full):
    return full if os.environ.get("ARMNN_PY_FULL_COUNTS") else usual
