"""A backend that runs a few float layers, fuses them, and counts what crosses its border."""

import numpy as np
import pytest

from armnn_py import backends, layers
from armnn_py.backends import registry
from armnn_py.backends.host_memory import HostTensorHandle

FUNCTIONS = {"relu": lambda x: np.maximum(x, 0), "abs": np.abs, "add": np.add, "mul": np.multiply}


def function_name(layer):
    is_activation = isinstance(layer, layers.ActivationLayer)
    return layer.descriptor.function if is_activation else layer.descriptor.operation


class MockWorkload(backends.BaseWorkload):
    @classmethod
    def covers(cls, layer):
        return isinstance(layer, layers.ActivationLayer | layers.ElementwiseBinaryLayer)

    @classmethod
    def validate(cls, layer):
        name = function_name(layer)
        return backends.Status(name in FUNCTIONS, f"{name} is too hard")

    def execute(self):
        values = {}
        for layer in (self.layer, *self.tail):
            operands = [values[x] if x in values else self.tensors[x].array for x in layer.inputs]
            values[layer.output] = FUNCTIONS[function_name(layer)](*operands)
        self.outputs[0].array[...] = values[layer.output]


class FusingSupport(backends.LayerSupport):
    def can_fuse(self, head, follower):
        return follower.name != "apart"


class CountingHandle(HostTensorHandle):
    def write(self, array):
        self.traffic.append("in")
        super().write(array)

    def read(self):
        self.traffic.append("out")
        return super().read()


class CountingMemory(backends.HostMemoryManager):
    def __init__(self, traffic):
        super().__init__()
        self.traffic = traffic

    def create_handle(self, info, parent=None):
        handle = CountingHandle(info, parent)
        handle.traffic = self.traffic
        return handle


class MockBackend(backends.Backend):
    id = "Mock"
    layer_support = FusingSupport([MockWorkload])

    def __init__(self):
        self.traffic = []
        self.status = backends.Status(True)

    def availability(self):
        return self.status

    def create_memory_manager(self, context):
        return CountingMemory(self.traffic)


@pytest.fixture
def mock(monkeypatch):
    """The backend ``"Mock"``, registered for one test."""
    monkeypatch.setattr(registry, "_backends", dict(registry._backends))
    backend = MockBackend()
    backends.register_backend(backend)
    return backend
