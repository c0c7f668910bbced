"""How a caller wants a model to be run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from armnn_py.limits import Limits


class Settings(NamedTuple):
    """The parameters of ``Model``, as they were given."""

    backends: Sequence[str]
    threads: int | None
    fast_math: bool
    input_shapes: Mapping[str, Sequence[int]] | None
    backend_options: Mapping[str, Mapping[str, Any]] | None
    limits: Limits | None
