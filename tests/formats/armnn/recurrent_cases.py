"""The LSTM layers, with a different random tensor in each field, and results from the formulas."""

import numpy as np

from tests.formats.armnn.building import Stored, f32, i32, stored
from tests.formats.armnn.cases import Case, codes, reals, words

# The order of each table's tensors. W and R are a gate's input and recurrent weights, b its bias, p its
# peephole and n its layer norm weights; P and bP are the projection's.
LSTM_TABLE = "Wf Wc Wo Rf Rc Ro bf bc bo Wi Ri pi bi P bP pf po ni nf nc no"
QLSTM_TABLE = "Wf Wc Wo Rf Rc Ro bf bc bo Wi Ri bi P bP pi pf po ni nf nc no"
QUANTIZED_TABLE = "Wi Wf Wc Wo Ri Rf Rc Ro bi bf bc bo"
BATCH, TIME, INPUTS, UNITS, OUTPUTS = 2, 3, 5, 6, 4
TANH = 4
#: CIFG, peepholes, projection and layer norm. No two flags are alike in all of these.
VARIANTS = [(0, 1, 1, 1), (1, 0, 0, 0), (0, 1, 0, 0), (1, 0, 1, 0)]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def clipped(x, limit):
    return np.clip(x, -limit, limit) if limit else x


def step(t, x, h, c, cell_clip=0, projection_clip=0, store=lambda name, value: value):
    """Give the next output state and cell state. ``store`` rounds what a quantised layer rounds."""

    def gate(k, cell):
        z = x @ t[f"W{k}"].T + h @ t[f"R{k}"].T + t.get(f"p{k}", 0) * cell
        if f"n{k}" not in t:
            return store(k, z + t[f"b{k}"])
        z = store(k, z)
        z = (z - z.mean(1, keepdims=True)) / np.sqrt(z.var(1, keepdims=True) + 1e-8)
        return z * t[f"n{k}"] + t[f"b{k}"]

    forget = sigmoid(gate("f", c))
    admit = sigmoid(gate("i", c)) if "Wi" in t else 1 - forget
    c = store("cell", clipped(forget * c + admit * np.tanh(gate("c", c)), cell_clip))
    hidden = store("hidden", sigmoid(gate("o", c)) * np.tanh(c))
    return (clipped(hidden @ t["P"].T + t["bP"], projection_clip) if "P" in t else hidden), c


def draw(cifg, peephole, projection, layer_norm):
    """Give the real tensors of a variant, a sequence whose first axis is time, and the two states."""
    outputs = OUTPUTS if projection else UNITS
    shapes = {"P": (outputs, UNITS), "bP": (outputs,)} if projection else {}
    for k in "fco" if cifg else "ifco":
        shapes |= {f"W{k}": (UNITS, INPUTS), f"R{k}": (UNITS, outputs), f"b{k}": (UNITS,)}
        if peephole and k != "c":
            shapes[f"p{k}"] = (UNITS,)
        if layer_norm:
            shapes[f"n{k}"] = (UNITS,)
    random = np.random.default_rng(0)
    tensors = {name: random.uniform(-0.9, 0.9, shape) for name, shape in shapes.items()}
    inputs = [(TIME, BATCH, INPUTS), (BATCH, outputs), (BATCH, UNITS)]
    return tensors, *(random.uniform(-0.9, 0.9, shape) for shape in inputs)


def table(order, tensors):
    return tuple(stored(tensors[name]).constant if name in tensors else None for name in order.split())


def quantized(values, dtype, scale, offset=0):
    limits = np.iinfo(dtype)
    return Stored(
        np.clip(np.rint(values / scale) + offset, limits.min, limits.max).astype(dtype), scale, offset
    )


def real(tensors):
    return {name: stored(tensor).real for name, tensor in tensors.items()}


def lstm(variant):
    t, (x, *_), h, c = draw(*variant)
    new_h, new_c = step(t, x, h, c, 0.5, 0.75)
    scratch = np.zeros((BATCH, UNITS * (3 if variant[0] else 4)))
    descriptor = (i32(TANH), *reals(0.5, 0.75), *codes(*variant))
    return Case("Lstm", [x, h, c], [scratch, new_h, new_c, new_h], (descriptor, table(LSTM_TABLE, t)))


def sequence_lstm(variant, time_major=False, gives_states=True, int8_weights=False):
    t, xs, h, c = draw(*variant)
    if int8_weights:
        t |= {name: quantized(t[name], "int8", 2**-7) for name in t if name[0] in "WRPp"}
    states, sequence = (h, c), []
    for x in xs:
        states = step(real(t), x, *states, 0.5, 0.75)
        sequence.append(states[0])
    xs, sequence = (np.stack(list(steps), 0 if time_major else 1) for steps in (xs, sequence))
    outputs = [*states, sequence] if gives_states else [sequence]
    descriptor = (i32(TANH), *reals(0.5, 0.75), *codes(*variant, time_major))
    return Case("UnidirectionalSequenceLstm", [xs, h, c], outputs, (descriptor, table(LSTM_TABLE, t)))


def qlstm(variant):
    t, (x, *_), h, c = draw(*variant)
    x, h, c = quantized(x, "int8", 2**-7, 3), quantized(h, "int8", 2**-6, -5), quantized(c, "int16", 2**-11)
    # The gates' steps are coarse and unlike, so that taking one for another shows.
    steps = {"i": 2**-2, "f": 2**-3, "c": 2**-4, "o": 2**-5}
    hidden = (2**-5, 100) if variant[2] else (h.scale, h.offset)
    gate_bias = 2**-14 / 1024 if variant[3] else x.scale * 2**-7
    elements = {"bP": ("int32", hidden[0] * 2**-7), "b": ("int32", gate_bias)}
    elements |= dict.fromkeys("WRP", ("int8", 2**-7)) | dict.fromkeys("pn", ("int16", 2**-14))
    t = {name: quantized(t[name], *(elements.get(name) or elements[name[0]])) for name in t}
    rounded = {k: ("int16", scale) for k, scale in steps.items()}
    rounded |= {"cell": ("int16", c.scale), "hidden": ("int8", *hidden)}

    def store(name, value):
        return quantized(value, *rounded[name]).real

    new_h, new_c = step(real(t), x.real, h.real, c.real, 0.5, 0.75, store)
    new_h, new_c = quantized(new_h, "int8", h.scale, h.offset), quantized(new_c, "int16", c.scale)
    descriptor = (*codes(*variant), *reals(0.5, 0.75, *steps.values()), *words(hidden[1]), f32(hidden[0]))
    return Case("QLstm", [x, h, c], [new_h, new_c, new_h], (descriptor, table(QLSTM_TABLE, t)))


def quantized_lstm():
    """It has no descriptor, and its cell state comes before its output state."""
    t, (x, *_), h, c = draw(0, 0, 0, 0)
    byte = ("uint8", 2**-7, 128)
    x, h, c = quantized(x, *byte), quantized(h, *byte), quantized(c, "int16", 2**-11)
    t = {name: quantized(t[name], *(("int32", 2**-14) if name[0] == "b" else byte)) for name in t}
    read = real(t)
    for k in "ifco":  # the matrices are joined as [R W], and the activations as [x h]
        read[f"W{k}"], read[f"R{k}"] = np.hsplit(np.hstack([read[f"R{k}"], read[f"W{k}"]]), [INPUTS])

    def store(name, value):
        return (
            value
            if name == "hidden"
            else quantized(value, "int16", c.scale if name == "cell" else 2**-12).real
        )

    new_h, new_c = step(read, x.real, h.real, c.real, store=store)
    outputs = [quantized(new_c, "int16", c.scale), quantized(new_h, *byte)]
    return Case("QuantizedLstm", [x, c, h], outputs, (table(QUANTIZED_TABLE, t),))


CASES = [
    *(make(variant) for make in (lstm, sequence_lstm, qlstm) for variant in VARIANTS),
    sequence_lstm(VARIANTS[0], time_major=True),
    sequence_lstm(VARIANTS[1], gives_states=False),
    sequence_lstm(VARIANTS[0], int8_weights=True),
    quantized_lstm(),
]
