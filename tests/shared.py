"""Where the real models and recorded cases are, for the tests that use them."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the real models in ../shared are not here")
