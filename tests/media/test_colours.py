"""A known colour is saved in each colour space, by the standards' formulas, and must come back."""

import av
import numpy as np
import pillow_heif
import pytest

from inference.media.clips import Clip, Converter
from inference.media.photos import read_photo

LESION = np.array([170, 110, 40])
SRGB, DISPLAY_P3, BT2020 = 1, 12, 9
PLAIN, SRGB_CURVE, PQ, HLG = 1, 13, 16, 18
PRIMARIES = {
    SRGB: [(0.64, 0.33), (0.3, 0.6), (0.15, 0.06)],
    DISPLAY_P3: [(0.68, 0.32), (0.265, 0.69), (0.15, 0.06)],
    BT2020: [(0.708, 0.292), (0.17, 0.797), (0.131, 0.046)],
}


def to_xyz(primaries):
    *columns, white = ([x / y, 1, (1 - x - y) / y] for x, y in [*primaries, (0.3127, 0.329)])
    return np.transpose(columns) * np.linalg.solve(np.transpose(columns), white)


def signal(primaries, transfer, brightness=1):
    light = brightness * ((LESION / 255 + 0.055) / 1.055) ** 2.4
    light = np.linalg.solve(to_xyz(PRIMARIES[primaries]), to_xyz(PRIMARIES[SRGB]) @ light)
    if transfer != PQ:
        return 1.055 * light ** (1 / 2.4) - 0.055
    power = (light * 203 / 10_000) ** (2610 / 16384)
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def write_heic(path, levels, primaries, transfer):
    pixels = np.full((64, 64, 3), 65535 * levels).astype(np.uint16)
    tags = {"color_primaries": primaries, "transfer_characteristics": transfer}
    pillow_heif.encode("RGB;16", (64, 64), pixels.tobytes(), path, quality=95, **tags)
    return path


def write_tagged(path, planes, codec, primaries, transfer, matrix):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 15, width=64, height=64, pix_fmt="yuv420p")
        context = stream.codec_context
        context.color_primaries, context.color_trc, context.colorspace = primaries, transfer, matrix
        context.color_range = 1
        samples = np.repeat(np.round(planes).astype(np.uint8), (4096, 1024, 1024)).reshape(96, 64)
        frame = av.VideoFrame.from_ndarray(samples, "yuv420p")
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def yuv(levels, matrix):
    red, green, blue = levels
    if matrix == 8:  # YCgCo
        y, u, v = (red + 2 * green + blue) / 4, (2 * green - red - blue) / 4, (red - blue) / 2
    else:
        kr, kb = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593), 6: (0.299, 0.114)}[matrix]
        y = kr * red + (1 - kr - kb) * green + kb * blue
        u, v = (blue - y) / (2 - 2 * kb), (red - y) / (2 - 2 * kr)
    return 16 + 219 * y, 128 + 224 * u, 128 + 224 * v


@pytest.mark.parametrize(
    "tags", [(SRGB, SRGB_CURVE), (DISPLAY_P3, SRGB_CURVE), (BT2020, PQ), (DISPLAY_P3, PQ)]
)
def test_a_heic_is_read_by_its_colour_tags(tmp_path, tags):
    photo = read_photo(write_heic(tmp_path / "a.heic", signal(*tags), *tags))
    assert photo.image.getpixel((32, 32)) == pytest.approx(LESION, abs=6)


def test_an_avif_is_read_by_its_colour_tags(tmp_path):
    planes = yuv(signal(DISPLAY_P3, SRGB_CURVE), 6)
    path = write_tagged(tmp_path / "a.avif", planes, "libsvtav1", DISPLAY_P3, SRGB_CURVE, 6)
    assert read_photo(path).image.getpixel((32, 32)) == pytest.approx(LESION, abs=5)


def test_a_highlight_of_an_hdr_photo_keeps_its_hue(tmp_path):
    path = write_heic(tmp_path / "a.heic", signal(BT2020, PQ, brightness=8), BT2020, PQ)
    colour = np.array(read_photo(path).image.getpixel((32, 32)))
    assert colour / colour.max() == pytest.approx(LESION / LESION.max(), abs=0.05)


@pytest.mark.parametrize("pixel_format", ["rgb24", "yuv420p"])
@pytest.mark.parametrize(
    ("primaries", "transfer", "matrix", "tagged_as"),
    [
        (SRGB, PLAIN, 1, 1),
        (DISPLAY_P3, PLAIN, 6, 6),
        (DISPLAY_P3, HLG, 1, 1),
        (SRGB, HLG, 1, 1),
        (BT2020, HLG, 9, 9),
        (BT2020, PLAIN, 9, 9),
        (BT2020, PLAIN, 9, 12),  # The matrix that follows from the primaries.
        (SRGB, PLAIN, 8, 8),
    ],
)
def test_a_clip_is_read_by_its_colour_tags(
    tmp_path, pixel_format, primaries, transfer, matrix, tagged_as
):
    planes = yuv(signal(primaries, transfer), matrix)
    path = write_tagged(tmp_path / "a.mp4", planes, "libx264", primaries, transfer, tagged_as)
    clip = Clip.open(path)
    frame = Converter(clip, (32, 32), pixel_format)(next(clip.frames()))
    assert frame.to_ndarray(format="rgb24")[16, 16] == pytest.approx(LESION, abs=8)


def test_no_colour_tag_stops_a_clip(tmp_path):
    clip = Clip.open(write_tagged(tmp_path / "a.mp4", (126, 128, 128), "libx264", 1, 1, 1))
    # PQ is left out, since it takes seconds to prepare. A phone's own PQ clip is tested.
    numbers = {
        "color_primaries": [*range(13), 22],
        "color_trc": [x for x in range(19) if x != PQ],
        "colorspace": range(18),
    }
    for tag, number in ((name, x) for name in numbers for x in numbers[name]):
        setattr(frame := next(clip.frames()), tag, number)
        for pixel_format in ("rgb24", "yuv420p", "gray"):
            grey = Converter(clip, (32, 32), pixel_format)(frame).to_ndarray(format="rgb24")
            assert grey[16, 16] == pytest.approx([128] * 3, abs=4), (tag, number)
