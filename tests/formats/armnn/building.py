"""Writes ``.armnn`` files field by field, by the numbers of the published schema and not by our tables."""

import struct

import flatbuffers
import numpy as np

LAYER_NUMBERS = {"Constant": 5, "Depthwise": 7, "FullyConnected": 8, "Input": 9, "Output": 11}
LAYER_NUMBERS |= {"Splitter": 33, "Concat": 41, "Reduce": 61, "Convolution3d": 66, "ElementwiseBinary": 70}
u8, i32, f32 = np.uint8, np.int32, np.float32


def write(builder, value):
    """A tuple is a table's fields in order, a list a vector of tables, and bytes are a Connection."""
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, np.ndarray):
        return builder.CreateNumpyVector(value)
    if isinstance(value, list):
        offsets = [write(builder, each) for each in value]
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()
    nested = {
        i: write(builder, f) for i, f in enumerate(value) if isinstance(f, str | np.ndarray | list | tuple)
    }
    builder.StartObject(len(value))
    for slot, field in enumerate(value):
        if slot in nested:
            builder.PrependUOffsetTRelativeSlot(slot, nested[slot], 0)
        elif isinstance(field, bytes):
            builder.PrependUint64Slot(slot, int.from_bytes(field, "little"), None)
        elif field is not None:
            getattr(builder, f"Prepend{field.dtype.name.title()}Slot")(slot, field.item(), None)
    return builder.EndObject()


def floats(*shape):
    return (i32(shape), u8(1))


def tensor(values):
    values = f32(values)
    return (floats(*values.shape), u8(3), (values.ravel().view(i32),))


def layer(kind, index, sources, outputs, *rest, binding=None):
    inputs = [(i32(i), struct.pack("<II", *source)) for i, source in enumerate(sources)]
    base = (i32(index), f"{kind}{index}", None, inputs, [(i32(i), info) for i, info in enumerate(outputs)])
    return (u8(LAYER_NUMBERS[kind]), (base if binding is None else (base, i32(binding)), *rest))


def graph(layers, inputs, outputs, versions=(1, 1, 1), identifier=b"ARMN"):
    builder = flatbuffers.Builder()
    features = versions and tuple(map(i32, versions))
    builder.Finish(write(builder, (layers, i32(inputs), i32(outputs), features)), identifier)
    return bytes(builder.Output())


def around(shape, middle, **keywords):
    """Put layers between an Input of index 0 and id 5, and an Output of id 6 that reads layer 1."""
    ends = [layer("Output", 99, [(1, 0)], [], binding=6), layer("Input", 0, [], [floats(*shape)], binding=5)]
    ids = ([5], [6]) if keywords.get("versions", True) else ([0], [99])
    return graph([*ends, *middle], *ids, **keywords)
