import io
import json

import numpy as np
import pytest
from PIL import Image

from glow.data.classes import class_numbers, read_class_names
from glow.data.datasets import open_dataset
from glow.data.images import image_input
from glow.data.preprocessing import NORMALIZATIONS, Preprocessing
from glow.data.truth import read_truth
from glow.support.errors import GlowError
from glow.support.interface import TensorInfo
from glow.support.model_info import PREPROCESSING_KEY

PIXELS = np.random.default_rng(0).integers(0, 256, (4, 6, 3), np.uint8)
RAW = NORMALIZATIONS["0to255"]


def taking(*shape, dtype=np.float32, name="x"):
    return TensorInfo(name, np.dtype(dtype), shape)


def encoded(image, format="PNG", **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


PNG = encoded(Image.fromarray(PIXELS))


def test_the_steps_of_preprocessing():
    steps = Preprocessing(crop=(2, 4), channel_order="BGR", scale=0.5, mean=(1, 2, 3), std=(2,))
    expected = (PIXELS[1:3, 1:5, ::-1] * 0.5 - [1, 2, 3]) / 2
    np.testing.assert_array_equal(image_input(PNG, taking("N", 2, 4, 3), steps), [expected])
    np.testing.assert_array_equal(image_input(PNG, taking(2, 3, 2, 4), steps), [expected.transpose(2, 0, 1)] * 2)
    assert image_input(PNG, taking(1, 3, "H", "W"), Preprocessing(resize=(9,))).shape == (1, 3, 9, 13)
    assert Preprocessing.from_metadata(steps.to_metadata()) == steps


@pytest.mark.parametrize(("dtype", "expected"), [("f4", PIXELS / 255), ("u1", PIXELS), ("i1", PIXELS - 128.0)])
def test_the_default_range_follows_the_type(dtype, expected):
    np.testing.assert_allclose(image_input(PNG, taking(4, 6, 3, dtype=dtype), Preprocessing()), expected, rtol=1e-6)


def test_every_usual_kind_of_image():
    grey, image, exif = PIXELS[..., :1].repeat(3, 2), Image.fromarray(PIXELS), Image.Exif()
    exif[0x0112] = 6
    for data, expected in [
        (encoded(Image.fromarray(PIXELS[..., 0])), grey),
        (encoded(Image.fromarray(PIXELS[..., 0].astype(np.uint16) * 257)), grey),
        (encoded(image.convert("RGBA")), PIXELS),
        (encoded(image.quantize(256), transparency=bytes([0, 7])), PIXELS),
        (encoded(image.convert("CMYK"), "TIFF"), PIXELS),
        (encoded(Image.fromarray(np.rot90(PIXELS)), exif=exif), PIXELS),
    ]:
        np.testing.assert_array_equal(image_input(data, taking(1, "H", "W", 3), RAW), [expected])


@pytest.mark.parametrize(
    ("info", "steps", "message"),
    [
        (taking(1, 3, 8, 8), Preprocessing(crop=(4,)), "images of 4x4, which do not fit input 'x'"),
        (taking(1, 3, 8, 8), Preprocessing(layout="NHWC"), "as NHWC: 8 channels"),
        (taking(1, 1, 8, 8), NORMALIZATIONS["imagenet"], "the mean has 3 numbers"),
        (taking(1, 1000), RAW, "does not take an image"),
    ],
)
def test_preprocessing_that_does_not_fit(info, steps, message):
    with pytest.raises(GlowError, match=message):
        image_input(PNG, info, steps)


@pytest.mark.parametrize("text", ["{", "[1]", '{"version": 2}', '{"version": 1, "std": [0]}', '{"version":1,"crop":3}'])
def test_damaged_metadata(text):
    with pytest.raises(GlowError, match="is not valid"):
        Preprocessing.from_metadata({PREPROCESSING_KEY: text})


NAMES = ["tench, Tinca tinca", "café", "10 km"]


@pytest.mark.parametrize(
    "data",
    [
        "\n".join(NAMES).encode(),
        ("\r\n".join(NAMES) + "\r\n\r\n").encode("utf-8-sig"),
        "\r".join(NAMES).encode("utf-16"),
        " \n\n".join(NAMES).encode(),
        "\n".join(["background", *NAMES]).encode(),
        "\n".join(["label", *(f'"{name}"' for name in NAMES)]).encode(),
        *("\n".join(f"{i}{gap}{name}" for i, name in enumerate(NAMES)).encode() for gap in (" ", ": ", ",", "\t", ";")),
        "\n".join(f"{i}. {name}" for i, name in enumerate(NAMES, 1)).encode(),
        "\n".join(["Classes;;", ";;", "name;id;note", *(f"{NAMES[i]};{i};x" for i in (2, 0, 1))]).encode(),
        json.dumps(NAMES).encode(),
        json.dumps({"id2label": dict(enumerate(NAMES))}).encode(),
        json.dumps({name: i for i, name in enumerate(NAMES)}).encode(),
        repr(dict(enumerate(NAMES))).encode(),
    ],
)
def test_class_names_in_every_form(tmp_path, data):
    (tmp_path / "labels").write_bytes(data)
    assert read_class_names(tmp_path / "labels", 3) == NAMES
    with pytest.raises(GlowError, match="but the model has 9"):
        read_class_names(tmp_path / "labels", 9)


@pytest.mark.parametrize(
    "names",
    [
        ["1 star", "2 stars", "3 stars", "4 stars", "5 stars"],
        ["0 errors", "1 error"],
        ["1 child", "2 children"],
        ["1 person", "2 people", "3 people"],
        ["1 day", "2 weeks", "5 years"],
        ["0.5 mm", "1.5 mm", "2.5 mm"],
        ["0,5 l", "1,5 l"],
        ["1:1", "2:3"],
    ],
)
def test_a_number_that_is_part_of_a_name_is_kept(tmp_path, names):
    (tmp_path / "labels").write_text("\n".join(names))
    assert read_class_names(tmp_path / "labels", len(names)) == names


@pytest.mark.parametrize(
    ("text", "names"),
    [("1 cat\n2 dog", ["cat", "dog"]), ("0 1 star\n1 2 stars", ["1 star", "2 stars"]), ("1 b\n0 a", ["a", "b"])],
)
def test_a_number_that_counts_the_classes_is_dropped(tmp_path, text, names):
    (tmp_path / "labels").write_text(text)
    assert read_class_names(tmp_path / "labels", 2) == names


@pytest.mark.parametrize(("name", "encoding"), [("猫", "shift_jis"), ("кошка", "cp1251"), ("café", "cp1252")])
def test_text_in_a_legacy_encoding_is_refused_with_the_fix(tmp_path, name, encoding):
    (tmp_path / "labels").write_bytes(f"dog\n{name}\n".encode(encoding))
    with pytest.raises(GlowError, match=r"labels is not UTF-8 text \(byte 0x.. in line 2\); save it as UTF-8"):
        read_class_names(tmp_path / "labels", 2)


def test_a_label_with_leading_zeros_is_the_class_of_that_name(tmp_path):
    (tmp_path / "truth.csv").write_text("a.png,01\nb.png,02\n")
    labels, _ = read_truth(tmp_path / "truth.csv", ["a.png", "b.png"])
    numbers = class_numbers(labels.values(), ["01", "02", "03"], 3)
    assert [numbers[labels[name]] for name in ("a.png", "b.png")] == [0, 1]


def test_a_label_after_a_space_keeps_its_number(tmp_path):
    (tmp_path / "truth.txt").write_text("a.png 1 star\nb c.png 2 stars\n")
    assert read_truth(tmp_path / "truth.txt", ["a.png", "b c.png"]) == ({"a.png": "1 star", "b c.png": "2 stars"}, [])


def test_broken_json_is_not_taken_for_a_list_of_names(tmp_path):
    (tmp_path / "labels.json").write_text('// Animals\n["cat", "dog"]')
    with pytest.raises(GlowError, match="is not valid JSON"):
        read_class_names(tmp_path / "labels.json", 2)


def test_labels_stored_as_bytes_are_text(tmp_path):
    np.savez(tmp_path / "rows.npz", x=np.zeros((1, 2), np.float32), labels=["café".encode()])
    assert [sample.label for sample in open_dataset(tmp_path / "rows.npz", [taking(1, 2)]).samples] == ["café"]


def test_labels_find_their_classes():
    names = ["n01440764 tench, Tinca tinca", "great white", "7"]
    expected = {"n01440764": 0, "tench": 0, "Great_White": 1, "7": 2, "1": 1}
    assert class_numbers(expected, names, 3) == expected
    assert class_numbers(["dog", "cat"], None, 2) == {"cat": 0, "dog": 1}
    assert class_numbers(["10", "2"], None, 11) == {"10": 10, "2": 2}
    with pytest.raises(GlowError, match="give their names with --labels"):
        class_numbers(["dog", "cat"], None, 3)


@pytest.fixture
def folder(tmp_path):
    for name, data in {"cat/a10.png": PNG, "cat/a2.PNG": PNG, "dog/b.png": PNG[:50], "dog/c.doc": b"?"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    (tmp_path / ".DS_Store").touch()
    (tmp_path / "README.md").touch()
    return tmp_path


def test_a_folder_of_images(folder):
    dataset = open_dataset(folder, [taking(1, 3, 4, 6)])
    assert [(x.name, x.label) for x, _ in dataset.feeds()] == [("cat/a2.PNG", "cat"), ("cat/a10.png", "cat")]
    assert list(dataset.unreadable) == ["dog/b.png", "dog/c.doc"]
    assert dataset.problems().startswith("2 of 4 samples could not be read:\n  dog/b.png: the image cannot be decoded")


@pytest.mark.parametrize(
    "text",
    [
        "gone.png,2\ncat/a2.PNG,1\ncat/a10.png,0",
        "My labels;\n;\nLabel;File\n1.0;a2.png\n2;gone.png\n0;a10\n",
        ",path,label,split\n0,C:\\data\\cat\\a2.png,1,val\n1,./cat/a10.png,0,val\n2,gone.png,2,val",
        "cat/a2.PNG 1\ncat/a10.png 0\ngone.png 2",
    ],
)
def test_labels_from_a_table(folder, text):
    (folder / "labels.csv").write_text(text)
    dataset = open_dataset(folder / "labels.csv", [taking(1, 3, 4, 6)])
    assert [(x.name, x.label) for x, _ in dataset.feeds()] == [("cat/a2.PNG", "1"), ("cat/a10.png", "0")]
    assert dataset.unreadable == {"gone.png": "there is no such file"}
    assert [x.label for x in open_dataset(folder, dataset.inputs).samples[:4]] == ["1", "0", None, None]


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("order", "CF")
def test_stacked_arrays(tmp_path, save, order):
    rows = np.arange(12.0).reshape(4, 3).copy(order)
    save(tmp_path / "set.npz", images=rows, labels=[3, 2, 1, 0])
    dataset = open_dataset(tmp_path / "set.npz", [taking("N", 3)], limit=2)
    assert [(x.label, feed["x"].tolist()) for x, feed in dataset.feeds()] == [("3", [[0, 1, 2]]), ("1", [[6, 7, 8]])]
    assert next(iter(dataset))["x"].dtype == np.float32
    with pytest.raises(GlowError, match="its arrays are 'images', 'labels', and the model's inputs are 'x', 'm'"):
        open_dataset(tmp_path / "set.npz", [taking(3), taking(3, name="m")])


def test_a_folder_of_arrays(tmp_path):
    np.save(tmp_path / "0.npy", [1, 2])
    np.savez(tmp_path / "1.npz", x=[[3, 4]])
    np.save(tmp_path / "2.npy", [0.5, 1])
    np.save(tmp_path / "3.npy", [1, 2, 3])
    dataset = open_dataset(tmp_path, [taking(1, 2, dtype=np.int32)])
    assert [feed["x"].tolist() for feed in dataset] == [[[1, 2]], [[3, 4]]]
    assert list(dataset.unreadable.values()) == [
        "input 'x' has type float64, expected int32",
        "input 'x' has shape [3], expected [1, 2]",
    ]
    with pytest.raises(GlowError, match="no sample of"):
        list(open_dataset(tmp_path, [taking(7)]))
