"""What a caller needs to know of a network."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from armnn_py.tensor import TensorInfo


class Feedback(NamedTuple):
    """A state: the input that takes it, the output that gives it, and its first value."""

    input: str
    output: str
    initial: np.ndarray


class Interface(NamedTuple):
    """The inputs and outputs of a network, those of its states among them, each in their order."""

    inputs: dict[str, TensorInfo]
    #: An output is ``None`` if it has to be inferred.
    outputs: dict[str, TensorInfo | None]
    input_aliases: dict[str, str]
    output_aliases: dict[str, str]
    states: list[Feedback]
    #: Whether one compiled form serves every call.
    is_fixed: bool
