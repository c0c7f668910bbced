"""The rewrite rules, one small file each, and the order in which they run."""

from typing import Any

from armnn_py.graph import Layer
from armnn_py.optimizer.passes.fold_constants import fold_constants
from armnn_py.optimizer.rewriting import Rule

#: Each phase is one sweep over the network. Within it, the first rule that applies to a layer wins.
PHASES: list[list[tuple[type[Layer[Any]], Rule]]] = [
    [(Layer, fold_constants)],
]
