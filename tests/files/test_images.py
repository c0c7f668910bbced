import numpy as np
import pytest
from PIL import Image

import armnn_py as ann
from armnn_py.files.images import ImageOptions, read_image

RGB = np.arange(10, 250, 4, dtype=np.uint8).reshape(4, 5, 3)
GREY = RGB[..., 0]


@pytest.fixture
def read(tmp_path):
    def read(image, shape, dtype="uint8", quantization=None, saving=None, **options):
        image = image if isinstance(image, Image.Image) else Image.fromarray(image)
        image.save(tmp_path / "picture.png", **saving or {})
        info = ann.TensorInfo(shape, dtype, quantization)
        return read_image(tmp_path / "picture.png", info, ImageOptions(**options))[0]

    return read


@pytest.mark.parametrize(
    ("image", "shape", "expected"),
    [
        (RGB, (1, 4, 5, 3), RGB[None]),
        (RGB, (4, 5, 3), RGB),
        (RGB, (1, 3, 4, 5), RGB.transpose(2, 0, 1)[None]),
        (RGB, (3, 4, 5), RGB.transpose(2, 0, 1)),
        (RGB, ("batch", 3, "height", "width"), RGB.transpose(2, 0, 1)[None]),
        (GREY, (1, 4, 5, 1), GREY[None, :, :, None]),
        (GREY, (1, 1, 4, 5), GREY[None, None]),
        (GREY, ("batch", 4, 5), GREY[None]),
        (GREY, (4, 5), GREY),
        (GREY, (1, 4, 5, 3), np.dstack([GREY] * 3)[None]),
        (GREY[:, :4], (1, 16), GREY[:, :4].reshape(1, 16)),
        (RGB[:, :4], (48,), RGB[:, :4].ravel()),
    ],
)
def test_layouts(read, image, shape, expected):
    np.testing.assert_array_equal(read(image, shape), expected, strict=True)


def test_one_named_dimension_keeps_the_proportions(read):
    assert read(RGB, (1, 3, 8, "width")).shape == (1, 3, 8, 10)
    assert read(RGB, (1, 3, "?", "?"), size=(6, 7)).shape == (1, 3, 6, 7)


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        (Image.fromarray(RGB).convert("RGBA"), RGB),
        (Image.fromarray(RGB).quantize(256), RGB),
        (Image.fromarray(GREY).convert("LA"), np.dstack([GREY] * 3)),
        (Image.fromarray(GREY.astype(np.uint16) * 257), np.dstack([GREY] * 3)),
        (Image.new("RGBA", (5, 4), (9, 9, 9, 0)), np.full_like(RGB, 255)),
    ],
    ids=["rgba", "palette", "grey and alpha", "16 bits", "transparent"],
)
def test_ways_of_saving(read, image, expected):
    np.testing.assert_array_equal(read(image, (4, 5, 3)), expected)


def test_exif_rotation_is_undone(read):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be shown a quarter turn clockwise
    np.testing.assert_array_equal(read(np.rot90(RGB), (4, 5, 3), saving={"exif": exif}), RGB)


def test_default_scaling(read):
    np.testing.assert_allclose(read(RGB, (4, 5, 3), "float32"), RGB / 127.5 - 1, atol=1e-6)
    np.testing.assert_allclose(read(GREY, (4, 5, 1), "float32")[..., 0], GREY / 255, atol=1e-6)
    imagenet = (RGB / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    np.testing.assert_allclose(read(RGB, (3, 4, 5), "float32"), imagenet.transpose(2, 0, 1), atol=1e-6)
    np.testing.assert_array_equal(read(RGB, (4, 5, 3), "int8", ann.Quantization(0.1)), RGB.astype(int) - 128)


def test_mean_and_std_give_real_values_which_are_then_quantised(read):
    got = read(RGB, (4, 5, 3), "uint8", ann.Quantization(0.5, 3), mean=[10], std=[4])
    np.testing.assert_array_equal(got, (RGB - 10) // 2 + 3)
    got = read(RGB, (4, 5, 3), "float32", mean=[1, 2, 3], bgr=True)
    np.testing.assert_array_equal(got, RGB[..., ::-1] - [1, 2, 3])


@pytest.mark.parametrize(
    ("shape", "dtype", "options", "message"),
    [
        ((1, 256), "int32", {}, "does not fit int32"),
        ((1, 490), "float32", {}, "does not fit"),
        ((2, 4, 5, 3), "float32", {}, "does not fit"),
        ((1, 4, 5, 3), "float32", {"mean": [1, 2]}, "--mean has 2 numbers; expected 1 or 3"),
        ((1, 4, 5, 3), "float32", {"std": [0]}, "cannot be 0"),
        ((1, 4, 5, 3), "float32", {"size": (8, 8)}, "the model takes 4x5"),
        ((1, 4, 5, 1), "float32", {"bgr": True}, "3 channels"),
    ],
)
def test_refusals(read, shape, dtype, options, message):
    with pytest.raises(ann.InvalidArgumentError, match=message):
        read(RGB, shape, dtype, **options)
