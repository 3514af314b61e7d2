"""Real phone files, damaged at random. Each must be read, or refused in words."""

import csv
import random
from itertools import islice

import pytest

from inference.errors import MediaError
from inference.media.clips import Clip, Converter
from inference.media.encoding import SMALL, write_clip
from inference.media.kinds import kind_of
from inference.media.photos import read_photo
from inference.outputs import fitted
from tests.support.shared import SHARED, needs_shared

pytestmark = [needs_shared, pytest.mark.filterwarnings("ignore::UserWarning:PIL")]
MEDIA = SHARED / "media"
COPIES = 40
MOST_PIXELS = 1280 * 720


def small_files():
    rows = csv.DictReader((MEDIA / "EXPECT.csv").read_text().splitlines())
    return [
        MEDIA / row["file"]
        for row in rows
        if int(row["displayed_width"] or 0) * int(row["displayed_height"] or 0) <= MOST_PIXELS
    ]


def mutated(original, rng):
    data = bytearray(original)
    for _ in range(rng.choice((1, 2, 8))):
        # Headers and indexes lie at the two ends, and they are what our own code reads.
        near = int(rng.expovariate(1 / 600)) % len(data)
        place = rng.choice((near, near, len(data) - 1 - near, rng.randrange(len(data))))
        patch = rng.choice((rng.randbytes(1), rng.randbytes(1), bytes(4), b"\xff" * 4))
        data[place : place + len(patch)] = patch
    return data[: rng.randrange(len(data))] if rng.random() < 0.1 else data


def read(path):
    if kind_of(path) == "photo":
        assert read_photo(path).image.mode == "RGB"
        return
    clip = Clip.open(path)
    size = fitted(clip.size, 64, 64)
    frames = map(Converter(clip, size, "yuv420p"), islice(clip.frames(), 4))
    write_clip(frames, path.with_name("out.mp4"), size, clip.rate, SMALL)


def test_a_damaged_file_is_read_or_refused_in_words(tmp_path):
    outcomes = set()
    for source in small_files():
        for number in range(COPIES):
            copy = tmp_path / "copy"
            copy.write_bytes(mutated(source.read_bytes(), random.Random(f"{source.name}{number}")))
            try:
                read(copy)
                outcomes.add("read")
            except MediaError:
                outcomes.add("refused")
            except Exception as error:
                outcomes.add(f"copy {number} of {source.name}: {error!r}")
    assert outcomes == {"read", "refused"}
