"""The base of GpuAcc's workloads."""

from __future__ import annotations

from armnn_py.backends.compiled.workload import CompiledWorkload
from armnn_py.backends.workload import LayerT, Status

#: Positions are 32-bit ints in OpenCL, and a padded position must not overflow one.
_MOST_PADDING = 2**28


class ClWorkload(CompiledWorkload[LayerT]):
    """Runs a layer, and the element-wise layers fused into it, as OpenCL kernels for its exact shapes.

    A :class:`ClWorkloadFactory` makes it. It takes every data type and layout that the layer allows.

    Examples
    --------
    >>> net = ann.Network()
    >>> y = net.add_activation(net.add_input("x", (3,)), function="relu")
    >>> ann.backends.opencl.ClActivationWorkload.validate(y.layer)
    Status(ok=True, reason='')
    >>> ann.backends.opencl.ClSoftmaxWorkload.validate(y.layer).reason
    'ClSoftmaxWorkload is not the workload for this Activation layer'
    """

    armnn_name = "ClBaseWorkload"

    @classmethod
    def validate(cls, layer: LayerT) -> Status:
        """Tell whether the layer can be run, and if not, why."""
        status = super().validate(layer)
        for slot in (*layer.inputs, *layer.outputs) if status else ():
            if slot.info.size >= 2**31:
                return Status(False, f"tensor {slot.name!r} ({slot.info}) has 2**31 elements or more")
        if any(
            abs(size) > _MOST_PADDING for pair in getattr(layer.descriptor, "padding", ()) for size in pair
        ):
            return Status(False, f"the padding is over {_MOST_PADDING}")
        return status
