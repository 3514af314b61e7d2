"""Measures how many diagnoses survive what farmers do to a picture before they send it.

    python -m benchmarks.clutter DATA [PHOTOS]

It takes `val` photos, one from each scene, that are rightly diagnosed when bare. The pictures are
drawn by other code than those that the plant finder trains on.
"""

import io
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from inference.data.dataset import Sample, one_a_scene, read_dataset
from inference.media.photos import Photo, read_photo
from inference.models.loaded import Models
from inference.models.registry import SHIPPED, ModelPaths
from inference.pipelines.photo import diagnose

SIDE = 576


def stamped(photo: Image.Image) -> Image.Image:
    draw = ImageDraw.Draw(photo, "RGBA")
    draw.rectangle((12, 432, 146, 564), "#e4e2d8")
    draw.ellipse((66, 486, 92, 512), "red")
    draw.rounded_rectangle((156, 432, 564, 564), 10, (0, 0, 0, 170))
    draw.text((168, 440), "North field\nLat 10.0 Long 80.0\n09:12 AM", "white", font_size=26)
    return photo


def circled(photo: Image.Image) -> Image.Image:
    ImageDraw.Draw(photo).ellipse((115, 130, 460, 425), outline="red", width=8)
    return photo


def letterboxed(photo: Image.Image) -> Image.Image:
    screen = Image.new("RGB", (SIDE, 1280))
    screen.paste(photo, (0, 320))
    return screen


def in_a_chat(photo: Image.Image) -> Image.Image:
    screen = Image.new("RGB", (SIDE, 1280), "#ece5dd")
    draw = ImageDraw.Draw(screen)
    draw.rectangle((0, 0, SIDE, 80), "#075e54")
    draw.text((30, 24), "<  Farmers' group", "white", font_size=28)
    for top in (130, 920, 1030):
        draw.rounded_rectangle((250, top, 560, top + 60), 12, "#d9fdd3")
        draw.text((265, top + 16), "Good morning all", "black", font_size=24)
    draw.rounded_rectangle((14, 260, 434, 745), 12, "white")
    screen.paste(photo.resize((400, 400)), (24, 270))
    draw.text((26, 695), "What is this?", "black", font_size=24)
    return screen


def small_in_frame(photo: Image.Image) -> Image.Image:
    frame = photo.filter(ImageFilter.GaussianBlur(22)).resize((1280, 960))
    frame.paste(photo.resize((490, 490)), (650, 210))
    return frame


KINDS: tuple[Callable[[Image.Image], Image.Image], ...] = (
    stamped,
    circled,
    letterboxed,
    in_a_chat,
    small_in_frame,
)


def diagnosis(models: Models, image: Image.Image) -> str | None:
    image.save(sent := io.BytesIO(), "JPEG", quality=87)
    result, _ = diagnose(models, Photo(Image.open(sent), image.size))
    return result.label if result.verdict == "diagnosis" else None


def measure(models: Models, samples: Sequence[Sample], count: int) -> None:
    shuffled = (samples[x] for x in np.random.default_rng(0).permutation(len(samples)))
    bare = ((x.label, read_photo(x.path).image.resize((SIDE, SIDE))) for x in shuffled)
    photos = list(islice(((x, y) for x, y in bare if diagnosis(models, y) == x), count))
    print("| picture | keeps its diagnosis | turns wrong |\n| --- | --- | --- |")
    for kind in KINDS:
        said = ((label, diagnosis(models, kind(image.copy()))) for label, image in photos)
        right = Counter(label == new for label, new in said if new)
        print(f"| {kind.__name__} | {right[True]} of {len(photos)} | {right[False]} |", flush=True)


if __name__ == "__main__":
    shipped = Models(
        ModelPaths(SHIPPED / "photo.safetensors", SHIPPED / "clip.safetensors"), "auto"
    )
    val = one_a_scene(x for x in read_dataset(Path(sys.argv[1])) if x.split == "val")
    measure(shipped, [x for x in val if x.label != "not_rice"], int([*sys.argv, "40"][2]))
