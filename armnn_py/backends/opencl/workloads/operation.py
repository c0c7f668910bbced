"""The base of the workloads that Arm NN has for single operations of an element-wise layer."""

from __future__ import annotations

from typing import Any, ClassVar

from armnn_py.backends.opencl.workload import ClWorkload
from armnn_py.backends.workload import LayerT
from armnn_py.graph import Layer


class ClOperationWorkload(ClWorkload[LayerT]):
    """Runs an element-wise layer only if the layer has one certain operation.

    Examples
    --------
    >>> net = ann.Network()
    >>> x = net.add_input("x", (2,))
    >>> addition = ann.backends.opencl.ClAdditionWorkload
    >>> [addition.covers(net.add_elementwise_binary(x, x, operation=name).layer) for name in ("add", "mul")]
    [True, False]
    """

    #: The operation of the layers that are run.
    operation: ClassVar[str]

    @classmethod
    def covers(cls, layer: Layer[Any]) -> bool:
        return super().covers(layer) and layer.descriptor.operation == cls.operation
