"""Views: seeded augmentations of the training photos, whose tokens can therefore be cached."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from inference.data.dataset import Sample
from inference.labels import HEALTHY, NOT_RICE
from inference.media.geometry import area
from inference.media.photos import read_photo, squeezed
from inference.tokens import Pixels
from inference.training.augmentation.camera import with_camera_effects
from inference.training.augmentation.cropping import crop_window
from inference.training.augmentation.synthetic import drawing, plain_background

Boxes = NDArray[np.float32]
RARE_LABEL = 200
"""A label with fewer training photos than this gets extra views."""
MIN_VISIBLE_SHARE = 0.25
"""A box with less than this inside a crop is dropped."""
SMALLEST_CROP = 0.35


@dataclass(frozen=True)
class Rendering:
    pixels: Pixels
    boxes: Boxes
    """Corners as shares of the picture's sides."""
    labels: NDArray[np.str_]


@dataclass(frozen=True)
class View:
    sample: Sample
    kind: Literal["whole", "cropped", "paired", "drawn"] = "whole"
    number: int = 0
    neighbour: Sample | None = None
    """For `paired`: the photo that shares the frame."""

    @property
    def samples(self) -> tuple[Sample, ...]:
        return (self.sample, self.neighbour) if self.neighbour else (self.sample,)

    def render(self, side: int) -> Rendering:
        if self.kind == "whole":
            return _cropped(self.sample, np.array([0.0, 0, 1, 1]), (side, side))
        rng = _seeded(self.sample.name, self.kind, self.number)
        if self.kind == "drawn":
            picture = Rendering(drawing(side, rng), np.empty((0, 4), np.float32), np.empty(0, str))
        elif self.neighbour:
            picture = _paired(self.sample, self.neighbour, side, rng)
        else:
            picture = _cropped(self.sample, _upright_window(self.sample, rng), (side, side))
        picture = _flipped(picture, rng)
        pixels = with_camera_effects(
            picture.pixels, rng, blur_chance=0.7 if self.neighbour else 0.3
        )
        return Rendering(pixels, picture.boxes, picture.labels)


def single_label_views(samples: Sequence[Sample]) -> list[View]:
    """Views that still show just their photo's label: whole, cropped, or beside a healthy plant."""
    healthy = [sample for sample in samples if sample.label == HEALTHY]
    photos_of = Counter(sample.label for sample in samples)
    views = []
    for sample in samples:
        crops = 1 + bool(sample.boxes) + (photos_of[sample.label] < RARE_LABEL)
        views += [View(sample), *(View(sample, "cropped", number) for number in range(crops))]
        if sample.boxes and healthy:
            views.append(_with_neighbour(sample, 0, healthy))
    return views


def drawn_views(samples: Sequence[Sample]) -> list[View]:
    """Drawings and bare sheets, labelled not rice. Untrained on them, a model says healthy."""
    return [View(sample, "drawn") for sample in samples if sample.label == NOT_RICE][::3]


def mixed_views(samples: Sequence[Sample]) -> list[View]:
    """Views of two boxed photos at once, as one frame of a clip can show several diseases."""
    boxed = [sample for sample in samples if sample.boxes]
    photos_of = Counter(sample.label for sample in boxed)
    return [
        _with_neighbour(sample, number, boxed)
        for sample in boxed
        for number in range(1, 4 if photos_of[sample.label] < RARE_LABEL / 2 else 2)
    ]


def _seeded(*parts: object) -> np.random.Generator:
    return np.random.default_rng(list(hashlib.sha256(repr(parts).encode()).digest()))


def _with_neighbour(sample: Sample, number: int, choices: Sequence[Sample]) -> View:
    choice = _seeded(sample.name, "neighbour", number).integers(len(choices))
    return View(sample, "paired", number, choices[int(choice)])


def _upright_window(sample: Sample, rng: np.random.Generator) -> NDArray[np.float64]:
    """A random crop's corners. It is not rotated, which would loosen the boxes."""
    centre, span = crop_window(sample, SMALLEST_CROP, rng)
    size = np.minimum(span * np.exp(rng.uniform(-0.2, 0.2, 2)), 1)
    corner = (centre - size / 2).clip(0, 1 - size)
    return np.concatenate([corner, corner + size]).clip(0, 1)


def _cropped(sample: Sample, window: NDArray[np.float64], size: tuple[int, int]) -> Rendering:
    image = read_photo(sample.path).image
    left, top, right, bottom = window * np.tile(image.size, 2)
    image = image.crop((int(left), int(top), int(np.ceil(right)), int(np.ceil(bottom))))
    boxes = np.array([box.corners for box in sample.boxes]).reshape(-1, 4)
    boxes = (boxes - np.tile(window[:2], 2)) / np.tile(window[2:] - window[:2], 2)
    inside = boxes.clip(0, 1)
    keep = area(inside) > MIN_VISIBLE_SHARE * area(boxes)
    labels = np.array([box.label for box in sample.boxes], np.str_)
    return Rendering(squeezed(image, size), inside[keep].astype(np.float32), labels[keep])


def _paired(sample: Sample, neighbour: Sample, side: int, rng: np.random.Generator) -> Rendering:
    """The sample, from further away, on the left; a strip of the neighbour on the right."""
    width = round(side * rng.uniform(0.5, 0.8))
    height = min(side, round(width * rng.uniform(1, 1.6)))
    strip = min(1, (side - width) / width)
    start = rng.uniform(0, 1 - strip)
    parts = (
        (_cropped(sample, np.array([0.0, 0, 1, 1]), (width, height)), 0),
        (
            _cropped(neighbour, np.array([start, 0, start + strip, 1]), (side - width, height)),
            width,
        ),
    )
    canvas = plain_background(side, rng)
    top = int(rng.integers(side - height + 1))
    boxes = []
    for part, left in parts:
        part_width = part.pixels.shape[1]
        canvas[top : top + height, left : left + part_width] = part.pixels
        boxes.append((part.boxes * ([part_width, height] * 2) + [left, top] * 2) / side)
    labels = np.concatenate([part.labels for part, _ in parts])
    return Rendering(canvas, np.concatenate(boxes).astype(np.float32), labels)


def _flipped(picture: Rendering, rng: np.random.Generator) -> Rendering:
    pixels, boxes = picture.pixels, picture.boxes.copy()
    if rng.random() < 0.4:
        pixels, boxes = pixels.transpose(1, 0, 2), boxes[:, [1, 0, 3, 2]]
    if rng.random() < 0.5:
        pixels, boxes[:, [0, 2]] = pixels[:, ::-1], 1 - boxes[:, [2, 0]]
    if rng.random() < 0.25:
        pixels, boxes[:, [1, 3]] = pixels[::-1], 1 - boxes[:, [3, 1]]
    return Rendering(np.ascontiguousarray(pixels), boxes, picture.labels)
