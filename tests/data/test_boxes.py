"""A box reaches its photo, and its lesion, or the cause is named."""

import io

import numpy as np
import pytest
from PIL import ExifTags, Image

from inference.errors import InputError
from inference.media.photos import read_photo
from tests.support import sets
from tests.support.sets import coco


@pytest.mark.parametrize(
    "name",
    [
        "hispa\\é 1.jpg",
        "./hispa/é 1.jpg",
        "é 1.jpg",
        "HISPA/E\u0301 1.JPG",
        "hispa/é 1.png",
        "C:\\Users\\me\\rice\\hispa\\é 1.jpg",
        "/data/upload/3/0a1b2c3d-é 1.jpg",
        "/data/local-files/?d=hispa/%C3%A9%201.jpg",
    ],
)
def test_a_photo_is_found_however_the_tool_names_it(reading, name):
    read = reading("hispa/é 1.jpg", "tungro/é 1.jpg", files={"boxes.json": coco((name, "hispa"))})
    assert [len(x.boxes) for x in read.samples] == [1, 0]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("1.jpg", "'1.jpg' could be hispa/1.jpg or tungro/1.jpg"),
        ("tungro/2.jpg", "there is no file 'tungro/2.jpg'"),
    ],
)
def test_boxes_are_never_given_to_another_photo(reading, name, cause):
    boxes = coco((name, "brown_spot"), ("hispa/3.jpg", "hispa"))
    photos = ("hispa/1.jpg", "hispa/2.jpg", "hispa/3.jpg", "tungro/1.jpg")
    read = reading(*photos, files={"boxes.json": boxes})
    assert [x.name for x in read.samples if x.boxes] == ["hispa/3.jpg"]
    assert read.problems.lines() == [f"Boxes left out (1): boxes.json: {cause}"]


@pytest.mark.parametrize("folder", ["set", "originals"])
@pytest.mark.parametrize("listed", [False, True])
def test_a_path_that_exists_on_this_machine_too(reading, tmp_path, folder, listed):
    path = str(sets.write(tmp_path / folder, "hispa/1.jpg") / "hispa/1.jpg")
    table = {"photos.csv": f"file,label\n{tmp_path}/set/hispa/1.jpg,hispa"} if listed else {}
    read = reading("hispa/1.jpg", files={"boxes.json": coco((path, "hispa"))} | table)
    assert [(x.name, len(x.boxes)) for x in read.samples] == [("hispa/1.jpg", 1)]


def test_splits_may_number_their_photos_alike(reading):
    files = {"classes.txt": "hispa\ntungro"}
    files |= {"labels/train/1.txt": f"0 {sets.YOLO}", "labels/val/1.txt": f"1 {sets.YOLO}"}
    read = reading("images/train/1.jpg", "images/valid/1.jpg", files=files)
    assert [(x.split, x.label) for x in read.samples] == [("train", "hispa"), ("val", "tungro")]


def turned(orientation):
    """A black photo that is stored 80 by 40, with a white lesion at (8, 8) to (32, 16)."""
    pixels, file, exif = np.zeros((40, 80), np.uint8), io.BytesIO(), Image.Exif()
    pixels[8:16, 8:32], exif[ExifTags.Base.Orientation] = 255, orientation
    Image.fromarray(pixels).save(file, "JPEG", exif=exif, quality=95)
    return file.getvalue()


def lesion(file):
    """Its COCO box and the size of the photo, as we show it."""
    image = read_photo(file).image
    left, top, right, bottom = image.convert("L").point(lambda x: x > 128).getbbox()
    return (left, top, right - left, bottom - top), image.size


def is_on_lesion(sample):
    (left, top, width, height), size = lesion(sample.path)
    in_pixels = np.multiply(sample.boxes[0].corners, size * 2)
    return np.allclose(in_pixels, (left, top, left + width, top + height))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_boxes_land_on_the_lesion_of_a_turned_photo(reading, tmp_path, orientation):
    path = sets.write(tmp_path / "set", files={"a.jpg": turned(orientation)}) / "a.jpg"
    upright_box, upright_size = lesion(path)
    for size, bbox, way in [
        (upright_size, upright_box, None),
        (sets.SIZE, (8, 8, 24, 8), "stored"),
        (sets.SIZE, upright_box, "upright"),
    ]:
        boxes = coco(("a.jpg", "hispa"), size=size, bbox=bbox)
        assert is_on_lesion(*reading(files={"boxes.json": boxes}, boxes_on=way).samples)


def test_a_stored_size_on_a_turned_photo_is_refused_unless_a_box_shows_the_way(reading):
    photos = {"a.jpg": turned(6), "b.jpg": turned(6)}
    boxes = coco(("a.jpg", "hispa"), ("b.jpg", "hispa"), bbox=(8, 8, 24, 8))
    with pytest.raises(InputError, match=r"size 80 × 40, but its EXIF turn makes it 40 × 80"):
        reading(files=photos | {"boxes.json": boxes})
    for own, telling in [((8, 8, 24, 8), (50, 0, 20, 20)), ((24, 8, 8, 24), (0, 50, 20, 20))]:
        boxes["annotations"][0]["bbox"], boxes["annotations"][1]["bbox"] = own, telling
        assert is_on_lesion(reading(files={"boxes.json": boxes}).samples[0])


def test_a_scaled_photo_keeps_its_boxes_and_a_cropped_one_is_refused(reading):
    scaled = coco(("a.jpg", "hispa"), size=(800, 400), bbox=(200, 200, 630, 100))
    (sample,) = reading("a.jpg", files={"boxes.json": scaled}).samples
    assert sample.boxes[0].corners == (0.25, 0.5, 1, 0.75)
    with pytest.raises(
        InputError, match=r"it is 80 × 40, but boxes.json gives it the size 80 × 80"
    ):
        reading(files={"boxes.json": coco(("a.jpg", "hispa"), size=(80, 80))})
