"""Builds small networks for the tests of the passes, and compares them rewritten and as written."""

import numpy as np

import armnn_py as ann


class Case(ann.Network):
    """A network that knows a seeded value for each of its inputs."""

    def __init__(self, seed=0):
        super().__init__()
        self.rng = np.random.default_rng(seed)
        self.values = []

    def random(self, *shape, dtype="float32"):
        if np.dtype(dtype).kind == "f":
            return self.rng.standard_normal(shape).astype(dtype)
        limits = np.iinfo(dtype)
        return self.rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)

    def given(self, value, quantization=None):
        self.values.append(value)
        return self.add_input(f"x{len(self.values)}", value.shape, value.dtype, quantization)

    def input(self, *shape, dtype="float32", quantization=None):
        return self.given(self.random(*shape, dtype=dtype), quantization)

    def binary(self, a, operation, b, **elements):
        a, b = (np.float32(x) if isinstance(x, int | float) else x for x in (a, b))
        return self.add_elementwise_binary(a, b, operation=operation, **elements)

    def unary(self, operation, x):
        return self.add_elementwise_unary(x, operation=operation)

    def relu(self, x):
        return self.add_activation(x, function="relu")

    def nchw_convolution(self, x, filters=4, size=3, groups=1, **fields):
        weights = self.random(filters, x.shape[1] // groups, size, size) / np.float32(size * 2)
        fields = {"padding": size // 2, "groups": groups, **fields}
        return self.add_convolution2d(x, weights, self.random(filters), layout="NCHW", **fields)

    def rewritten(self, *outputs, steps=0, tolerance=1e-5):
        """Check that the passes keep the outputs (integers within ``steps``); name the layers left."""
        for y in outputs:
            self.add_output(f"y{len(self.output_layers)}", y)
        written, optimized = (ann.optimize(self, ["CpuRef"], passes=passes) for passes in (False, True))
        expected, self.results = (ann.Runtime().load(n).run(*self.values) for n in (written, optimized))
        for result, want in zip(self.results, expected, strict=True):
            assert (result.shape, result.dtype) == (want.shape, want.dtype)
            if want.dtype.kind == "f":
                largest = np.abs(want[np.isfinite(want)]).max(initial=0)
                np.testing.assert_allclose(result, want, rtol=0, atol=tolerance * largest)
            else:
                assert np.abs(result.astype("i8") - want).max(initial=0) <= steps
        self.remaining = [step.layers[0] for step in optimized.steps]
        return " ".join(map(label, self.remaining))


def label(layer):
    if layer.kind in ("Activation", "ElementwiseBinary", "ElementwiseUnary"):
        return getattr(layer.descriptor, "function", None) or layer.descriptor.operation
    return layer.kind
