import numpy as np
import pytest

from armnn_py import Quantization, TensorInfo
from armnn_py.backends.reference import Decoder, Encoder


@pytest.mark.parametrize(
    ("dtype", "quantization", "stored", "meaning", "decoder", "encoder"),
    [
        ("bool", None, [True, False], [True, False], "Boolean", "Boolean"),
        ("int32", None, [2**31 - 1, -1], [2**31 - 1, -1], "Int32", "Int32"),
        ("int64", None, [2**63 - 1, -1], [2**63 - 1, -1], "Integer", "Integer"),
        ("float16", None, [0.5, -2], [0.5, -2], "Float16", "Float16"),
        ("float32", None, [0.5, -2], [0.5, -2], "Float32", "Float32"),
        ("uint8", Quantization(0.5, 200), [0, 255], [-100, 27.5], "QASymm8", "QASymm8"),
        ("int8", Quantization(0.5, 100), [-128, 127], [-114, 13.5], "QASymmS8", "QASymmS8"),
        ("int8", Quantization(0.5), [-128, 127], [-64, 63.5], "QSymmS8", "QSymmS8"),
        ("int16", Quantization(2), [-32768, 1], [-65536, 2], "QSymm16", "QSymm16"),
        ("int32", Quantization(2), [-100000, 1], [-200000, 2], "ScaledInt32", "Quantized"),
        ("int8", Quantization([1, 2], axis=0), [3, 3], [3, 6], "QSymm8PerAxis", "QSymm8PerAxis"),
        ("int32", Quantization([1, 2], axis=0), [3, 3], [3, 6], "ScaledInt32PerAxis", "Quantized"),
        ("uint8", Quantization([1, 2], [5, 6], axis=0), [3, 3], [-2, -6], "Quantized", "Quantized"),
    ],
)
def test_each_kind_of_element_has_its_pair(dtype, quantization, stored, meaning, decoder, encoder):
    info = TensorInfo((2,), dtype, quantization)
    reader, writer = Decoder.for_tensor(info), Encoder.for_tensor(info)
    assert (type(reader).__name__, type(writer).__name__) == (f"{decoder}Decoder", f"{encoder}Encoder")
    decoded = reader.decode(np.array(stored, dtype))
    assert (decoded.tolist(), decoded.dtype) == (meaning, "float64" if info.is_real else dtype)
    np.testing.assert_array_equal(writer.encode(meaning), np.array(stored, dtype), strict=True)
