"""Stages a training photo anew for every step, so that only its symptom stays the same."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.data.dataset import Sample
from inference.labels import HEALTHY, NOT_RICE
from inference.media.photos import read_photo
from inference.tokens import Pixels
from inference.training.augmentation.camera import defocused, reshot
from inference.training.augmentation.props import drawing, paper

Random = np.random.Generator
Mask = NDArray[np.uint8]
"""From 0 to 255 for each pixel."""

MOVED_SHARE = 0.42
"""This share of the photos has its plant cut out and put before another background."""
DRAWN_SHARE = 0.12
"""This share of not-rice is a drawing or a bare sheet, which no photo collection has."""
FEWEST_PIXELS = 110
"""A crop keeps at least this many of the photo's pixels along its side."""


@dataclass(frozen=True)
class Scene:
    pixels: Pixels
    suspect: Mask
    """Where the symptom may be. The rest is known to be free of it."""


class Stage:
    def __init__(self, samples: Sequence[Sample], side: int) -> None:
        self._side = side
        self._healthy = [sample for sample in samples if sample.label == HEALTHY]
        self._free = [sample for sample in samples if sample.lesion_free]

    def scene(self, sample: Sample, rng: Random) -> Scene:
        scene = framed(sample, self._side, rng)
        if sample.label == NOT_RICE and rng.random() < DRAWN_SHARE:
            scene = Scene(drawing(self._side, rng), scene.suspect)
        elif rng.random() < MOVED_SHARE:
            outline = _off_paper(scene.pixels)
            if outline is None and (sample.boxes or rng.random() < 0.5):
                outline = _blade(scene, sample, rng)
            if outline is not None:
                scene = _pasted(scene, outline, self._backdrop(sample, rng), rng)
        return Scene(reshot(scene.pixels, rng, blur_chance=0.3), scene.suspect)

    def _backdrop(self, sample: Sample, rng: Random) -> Pixels:
        draw = rng.random()
        if draw < 0.4 or not self._healthy or sample.label == NOT_RICE:
            return paper(self._side, rng)
        # Another crop may stand behind rice only when it is too blurred to be the subject.
        choices, blur = (self._healthy, (0.3, 4.0)) if draw < 0.8 else (self._free, (3.0, 8.0))
        behind = framed(choices[rng.integers(len(choices))], self._side, rng)
        return defocused(behind.pixels, rng.uniform(*blur))


def framed(sample: Sample, side: int, rng: Random) -> Scene:
    """From another distance and angle, and in another shape."""
    pixels = np.asarray(read_photo(sample.path, 3 * side).image)
    size = np.array(pixels.shape[1::-1])
    centre, span = _window(sample, FEWEST_PIXELS / size.min(), rng)
    # Upright more often than not, as a drooping panicle means something else than an erect one.
    angle = rng.uniform(-0.25, 0.25) if rng.random() < 0.5 else rng.uniform(0, 2 * np.pi)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    stretch = np.exp(rng.uniform(-0.18, 0.18) * np.array([1, -1])) * (rng.choice([-1, 1]), 1)
    to_photo = size[:, None] * (turn * stretch) * span / side
    if (shrink := span * size.max() / side) > 1.4:  # Or veins would alias into stripes.
        pixels = defocused(pixels, 0.35 * shrink)
    matrix = np.column_stack([to_photo, centre * size - to_photo @ [side / 2, side / 2]])
    # One source has smeared borders, so all get them now and then.
    border = cv2.BORDER_REPLICATE if rng.random() < 0.2 else cv2.BORDER_REFLECT
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    marked = np.dstack([pixels, _suspect(sample, size)])
    warped = cv2.warpAffine(marked, matrix, (side, side), flags=flags, borderMode=border)
    return Scene(warped[..., :3].astype(np.uint8), warped[..., 3].astype(np.uint8))


def _window(sample: Sample, least: float, rng: Random) -> tuple[NDArray[np.float64], float]:
    """Its centre and its side, in shares of the photo."""
    # Where nobody marked the lesion, a tight crop could cut it away.
    tightest = 0.3 if sample.boxes else 0.4 if sample.lesion_free else 0.62
    span = max(least, float(np.exp(rng.uniform(np.log(tightest), np.log(1.08)))))
    if not sample.boxes:
        return 0.5 + rng.uniform(-0.4, 0.4, 2) * max(0.1, 1 - span), span
    box = np.array(sample.boxes[rng.integers(len(sample.boxes))].corners).clip(0, 1)
    span = max(span, 0.65 * float((box[2:] - box[:2]).max()))
    centre = (box[:2] + box[2:]) / 2 + rng.uniform(-0.25, 0.25, 2) * span
    return centre.clip(0.4 * min(span, 1), 1 - 0.4 * min(span, 1)), span


def _suspect(sample: Sample, size: NDArray[np.int_]) -> Mask:
    anywhere = not sample.boxes and sample.label != HEALTHY
    suspect = np.full(size[::-1], 255 * anywhere, np.uint8)
    for box in sample.boxes:
        left, top, right, bottom = (np.clip(box.corners, 0, 1) * np.tile(size, 2)).astype(int)
        suspect[top : bottom + 1, left : right + 1] = 255
    return suspect


def _off_paper(pixels: Pixels) -> Mask | None:
    """The plant's outline, if it lies on a plain, pale sheet."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    colour = pixels[..., :2].max(-1).astype(int) - pixels[..., 2]
    smooth = np.abs(cv2.Laplacian(cv2.blur(grey, (3, 3)), cv2.CV_16S)) < 6
    if ((colour < 22) & (grey > 120) & smooth).mean() < 0.45:
        return None
    plant = ((colour > 26) | (grey < 90)).astype(np.uint8)
    # Lesions are often as pale as paper, so whatever the plant encloses is kept.
    closed = cv2.morphologyEx(plant, cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8))
    outlines, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    outline = np.zeros_like(plant)
    cv2.drawContours(outline, outlines, -1, (255,), cv2.FILLED)
    return outline if outline.mean() > 4 else None


def _blade(scene: Scene, sample: Sample, rng: Random) -> Mask:
    """A strip along the veins and through the symptom, which passes for a cut leaf."""
    side = len(scene.pixels)
    grey = cv2.cvtColor(scene.pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    across, down = np.gradient(grey)[::-1]
    xx, yy, xy = (cv2.blur(x, (side // 4, side // 4)) for x in (across**2, down**2, across * down))
    depth = cv2.distanceTransform(np.pad(scene.suspect, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    if sample.boxes:
        y, x = divmod(int(depth.argmax()), side)
        width = np.clip(depth.max() * rng.uniform(2, 3.5), 0.14 * side, 0.6 * side)
    elif sample.lesion_free:
        green = scene.pixels[..., 1].astype(np.float32) - scene.pixels[..., 2]
        leafy = np.sqrt(xx + yy) * cv2.blur(green, (side // 6, side // 6))
        y, x = map(int, np.clip(divmod(int(leafy.argmax()), side), side / 5, side * 4 / 5))
        width = rng.uniform(0.14, 0.6) * side
    else:
        y, x, width = side // 2, side // 2, rng.uniform(0.55, 0.8) * side
    normal = np.arctan2(2 * xy[y, x], xx[y, x] - yy[y, x]) / 2
    rows, columns = np.ogrid[:side, :side]
    distance = np.abs((columns - x) * np.cos(normal) + (rows - y) * np.sin(normal))
    return np.asarray(255 * (width / 2 - distance).clip(0, 1), np.uint8)


def _pasted(scene: Scene, outline: Mask, backdrop: Pixels, rng: Random) -> Scene:
    side, scale = len(backdrop), min(1.0, rng.uniform(0.6, 1.2))
    layers = np.dstack([scene.pixels, np.minimum(scene.suspect, outline), outline])
    small = cv2.resize(layers[..., :3], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    marks = cv2.resize(layers[..., 3:], small.shape[1::-1])
    top, left = rng.integers(side - len(small) + 1, size=2)
    place = np.s_[top : top + len(small), left : left + len(small)]
    cover = cv2.blur(marks[..., 1], (3, 3))[..., None] / np.float32(255)
    pixels, suspect = backdrop.copy(), np.zeros((side, side), np.uint8)
    pixels[place] = cover * small + (1 - cover) * backdrop[place]
    suspect[place] = marks[..., 0]
    return Scene(pixels, suspect)
