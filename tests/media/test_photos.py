import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from inference.errors import MediaError
from inference.media import limits
from inference.media.kinds import kind_of
from inference.media.photos import read_photo
from tests.support import toys

UPRIGHT = np.zeros((40, 100, 3), np.uint8)
UPRIGHT[:20, :30] = 255


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_read_upright(tmp_path, file_format, orientation):
    stored = Image.fromarray(UPRIGHT)
    stored.getexif()[ExifTags.Base.Orientation] = {6: 8, 8: 6}.get(orientation, orientation)
    stored = Image.fromarray(np.asarray(ImageOps.exif_transpose(stored)))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored.save(tmp_path / "a", file_format, exif=exif.tobytes())
    photo = read_photo(tmp_path / "a")
    assert photo.size == (100, 40)
    assert np.abs(np.asarray(photo.image, int) - UPRIGHT).mean() < 3


def test_a_large_photo_is_shrunk_but_keeps_its_true_size(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (4000, 3000)).save(tmp_path / "a.jpg", exif=exif)
    photo = read_photo(tmp_path / "a.jpg")
    assert photo.size == (3000, 4000) and 960 <= photo.image.height <= 1280


@pytest.mark.parametrize(
    ("image", "colour"),
    [
        (Image.fromarray(np.full((20, 20), 0x8000, np.uint16)), (128, 128, 128)),
        (Image.new("RGBA", (20, 20), (9, 9, 9, 0)), (255, 255, 255)),
        (Image.new("RGB", (20, 20), (0, 255, 0)).convert("P"), (0, 255, 0)),
    ],
    ids=["16-bit grey", "transparent", "palette"],
)
def test_unusual_pixels_look_as_in_a_viewer(tmp_path, image, colour):
    image.save(tmp_path / "a.png")
    assert read_photo(tmp_path / "a.png").image.getpixel((5, 5)) == colour


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"%PDF-1.5", "This is a PDF"),
        (b"PK\x03\x04" + bytes(60), "ZIP"),
        (b"ID3" + bytes(60), "sound but no picture"),
        (b"rice notes\n" * 99, "not a photo or a clip"),
        (b"\xff\xd8\xff\xe0" + bytes(9), "damaged"),
        (toys.photo("healthy")[:3000], "damaged"),
        (toys.encoded(np.zeros((1, 1, 3), np.uint8), "PNG"), "too small"),
        (toys.encoded(np.zeros((20, 900, 3), np.uint8), "PNG"), "too narrow"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_anything_else_gets_its_cause(tmp_path, data, cause):
    (path := tmp_path / "a.jpg").write_bytes(data)
    with pytest.raises(MediaError, match=cause):
        kind_of(path)
        read_photo(path)


def test_too_many_pixels_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PHOTO_PIXELS", 10**6)
    Image.new("1", (1200, 1200)).save(tmp_path / "a.png")
    with pytest.raises(MediaError, match="megapixels"):
        read_photo(tmp_path / "a.png")


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "GIF", "TIFF"])
@given(st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), max_size=4))
def test_a_corrupt_photo_is_read_or_refused_in_words(tmp_path, file_format, damage):
    data = bytearray(toys.encoded(UPRIGHT, file_format))
    for place, value in damage:
        data[place % len(data)] = value
    (path := tmp_path / "a").write_bytes(data)
    try:
        assert kind_of(path) == "clip" or read_photo(path).image.mode == "RGB"
    except MediaError as error:
        assert str(error).endswith(".")
