import gc
import itertools

import numpy as np
import pytest

import armnn_py as ann


@pytest.mark.parametrize("seed", range(20))
def test_tensors_that_live_together_never_overlap(seed):
    rng, memory = np.random.default_rng(seed), ann.backends.HostMemoryManager()
    handles = []
    for memory.step in range(30):
        handles += [memory.allocate(ann.TensorInfo((rng.integers(300),), "int8")) for _ in range(2)]
        memory.touch(handles[rng.integers(len(handles))])
    memory.acquire()
    for a, b in itertools.combinations(handles, 2):
        if a.lifetime[0] <= b.lifetime[1] and b.lifetime[0] <= a.lifetime[1]:
            assert not np.shares_memory(a.array, b.array)
    assert all(handle.array.ctypes.data % 64 == 0 for handle in handles if handle.array.size)
    assert memory.nbytes < sum(handle.info.nbytes for handle in handles)


def test_a_chain_needs_two_tensors(backend):
    net = ann.Network()
    y = net.add_input("x", (1024,))
    for _ in range(20):
        y = net.add_activation(y, function="abs")
    net.add_output("y", y)
    assert 8192 <= ann.Runtime().load(ann.optimize(net, [backend], passes=False)).working_bytes < 3 * 4096


def test_a_view_keeps_its_bytes_alive_and_an_early_output_survives(backend):
    net = ann.Network()
    x = net.add_input("x", (4,))
    view = net.add_reshape(net.add_activation(x, function="abs"), shape=(2, 2))
    net.add_output("early", net.add_activation(x, function="relu"))
    net.add_output("view", view)
    y = x
    for _ in range(4):
        y = net.add_elementwise_binary(y, y, operation="add")
    net.add_output(
        "late", net.add_elementwise_binary(net.add_reshape(y, shape=(2, 2)), view, operation="add")
    )
    outputs = ann.Runtime().load(ann.optimize(net, [backend], passes=False)).run(np.float32([-1, 2, -3, 4]))
    assert [y.ravel().tolist() for y in outputs] == [[0, 2, 0, 4], [1, 2, 3, 4], [-15, 34, -45, 68]]


def test_a_network_is_unloaded_on_request_or_when_dropped():
    net, runtime = ann.Network(), ann.Runtime()
    net.add_output("y", net.add_input("x", (1,)))
    first, second = (runtime.load(ann.optimize(net, ["CpuRef"])) for _ in range(2))
    first.unload()
    assert runtime.context("CpuRef").network_ids == {second.id}
    with pytest.raises(ann.InvalidArgumentError, match="has been unloaded"):
        first.run(np.float32([1]))
    del second
    gc.collect()
    assert not runtime.context("CpuRef").network_ids
