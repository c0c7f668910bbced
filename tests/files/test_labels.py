import pytest

import armnn_py as ann
from armnn_py.files.labels import Labels

NAMES = ["tench", "great white shark, man-eater", "café"]


def names(text, count):
    return Labels.parse(text, "a test").for_classes(count)


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(NAMES).encode(),
        "\r\n".join([*NAMES, ""]).encode("utf-8-sig"),
        "\r".join(NAMES).encode("utf-16"),
        "\n\n".join(["", *NAMES, ""]).encode(),
        *(
            "\n".join(f"{index}{separator}{name}" for index, name in enumerate(NAMES, first)).encode()
            for separator in (" ", ":", ": ", "\t", ",", ". ")
            for first in (0, 1)
        ),
        '["tench", "great white shark, man-eater", "café"]'.encode(),
        '{"2": "café", "0": ["n01", "tench"], "1": "great white shark, man-eater"}'.encode(),
    ],
)
def test_ways_of_saving(tmp_path, content):
    (tmp_path / "labels").write_bytes(content)
    assert Labels.read(tmp_path / "labels").for_classes(3) == NAMES


def test_numbers_that_are_no_indices_stay():
    assert names("0\n1\n2", 3) == ["0", "1", "2"]
    assert names("20 km/h\n30 km/h", 2) == ["20 km/h", "30 km/h"]


def test_gaps():
    assert names("0 cat\n2 dog", 3) == names("cat\n\ndog\n", 3) == ["cat", "", "dog"]


def test_a_background_class_on_one_side():
    thousand = [f"c{index}" for index in range(1000)]
    assert names("\n".join(["none", *thousand]), 1000) == thousand
    assert names("\n".join(thousand), 1001) == ["background", *thousand]
    assert names("Background\ncat\ndog", 2) == ["cat", "dog"]


def test_another_count_does_not_fit():
    assert names("cat\ndog\nfox", 2) is names("cat\ndog\nfox", 4) is None


@pytest.mark.parametrize(("content", "message"), [(b"\n", "empty"), (b"caf\xe9\n", "UTF-8")])
def test_refusals(tmp_path, content, message):
    (tmp_path / "labels").write_bytes(content)
    with pytest.raises(ann.ParseError, match=message):
        Labels.read(tmp_path / "labels")
