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


@pytest.mark.parametrize(
    "spoil",
    [
        lambda exif: exif.replace(b"\x01\x0f\x00\x02", b"\x01\x1a\x00\x02"),
        lambda exif: exif.replace(b"\x00\x03\x00\x00\x00\x01\x00\x06", b"\0\2\0\0\0\0026\0"),
    ],
    ids=["resolution as text", "orientation as text"],
)
def test_a_mistyped_tag_does_not_stop_a_photo_being_turned(tmp_path, spoil):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Make: "72", ExifTags.Base.Orientation: 6})
    assert spoil(exif.tobytes()) != exif.tobytes()
    Image.fromarray(np.rot90(UPRIGHT)).save(tmp_path / "a.jpg", exif=spoil(exif.tobytes()))
    assert np.abs(np.asarray(read_photo(tmp_path / "a.jpg").image, int) - UPRIGHT).mean() < 3


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "WEBP"])
def test_unreadable_tags_are_ignored(tmp_path, file_format):
    Image.fromarray(UPRIGHT).save(tmp_path / "a", file_format, exif=b"Exif\0\0not a table of tags")
    assert read_photo(tmp_path / "a").size == (100, 40)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_needs_every_row_but_not_its_end_marker(tmp_path, options):
    data, path = toys.encoded(toys.leaf("brown_spot", 1)[0], **options), tmp_path / "a.jpg"
    path.write_bytes(data)
    whole = read_photo(path).image
    for missing in (1, 2):
        path.write_bytes(data[:-missing])
        assert read_photo(path).image.tobytes() == whole.tobytes()
    for share in (0.2, 0.5, 0.8, 0.98):
        path.write_bytes(data[: int(share * len(data))])
        with pytest.raises(MediaError, match="cut short"):
            read_photo(path)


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
