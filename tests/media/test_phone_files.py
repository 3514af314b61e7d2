import csv
import json

import av
import numpy as np
import pytest
from PIL import Image

from inference.media.clips import Clip, Converter
from inference.media.photos import read_photo, squeezed
from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared
MEDIA = SHARED / "media"


def test_every_file_is_scanned_at_its_true_size_and_length(paddyscan, toy_data, tmp_path):
    rows = list(csv.DictReader((MEDIA / "EXPECT.csv").read_text().splitlines()))
    paths = [MEDIA / row["file"] for row in rows]
    lines = paddyscan("scan", *paths, "--json", "--out", tmp_path, data=toy_data, expect=1).stdout
    for row, result in zip(rows, map(json.loads, lines.splitlines()), strict=True):
        if row["kind"] == "audio":
            assert "sound but no picture" in result["error"]
            continue
        size = int(row["displayed_width"]), int(row["displayed_height"])
        assert (result["width"], result["height"]) == size, row["file"]
        if row["kind"] == "image":
            labelled = Image.open(result["output"])
            assert (labelled.size, dict(labelled.getexif())) == (size, {})
            continue
        with av.open(result["output"]) as clip:
            stream = clip.streams.video[0]
            assert (stream.codec_context.width, stream.codec_context.height) == tuple(
                side // 2 * 2 for side in size
            )
            assert f"; {stream.frames} frames decode" in row["special"]
            assert clip.duration / 1e6 == pytest.approx(float(row["duration_s"]), abs=0.1)
            assert not any("location" in tag.lower() for tag in clip.metadata)


def test_all_eight_orientations_show_one_scene():
    first, *rest = (
        squeezed(read_photo(path).image, (90, 60)).astype(int)
        for path in sorted(MEDIA.glob("exif-orientation/*.jpg"))
    )
    assert len(rest) == 7 and all(np.abs(x - first).mean() < 3 for x in rest)


def test_a_mirrored_clip_matches_its_plain_twin():
    def first_frame(name):
        clip = Clip.open(MEDIA / "androidx-media" / name)
        return Converter(clip, (72, 108), "gray")(next(clip.frames())).to_ndarray().astype(int)

    plain, mirrored = (
        first_frame("sample_portrait.mp4"),
        first_frame("sample_rotate_and_reflect.mp4"),
    )
    assert np.abs(plain - mirrored).mean() < 5
