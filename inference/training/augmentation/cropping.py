"""Random crops that keep a photo's symptom in view."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.data.dataset import Sample
from inference.labels import HEALTHY
from inference.media.photos import read_photo
from inference.tokens import Pixels
from inference.training.augmentation.camera import defocused

Mask = NDArray[np.uint8]
"""From 0 to 255 for each pixel."""
FEWEST_PIXELS = 110
"""A rotated crop keeps at least this many of the photo's pixels along its side."""


@dataclass(frozen=True)
class MaskedPicture:
    pixels: Pixels
    symptom_mask: Mask
    """Where the symptom may be. The rest is known to be free of it."""


def crop_window(
    sample: Sample, smallest: float, rng: np.random.Generator
) -> tuple[NDArray[np.float64], float]:
    """A crop's centre and side, as shares of the photo. It lies on a box, if there is one."""
    # Without boxes, a tight crop could cut the lesion away.
    tightest = 0.3 if sample.boxes else 0.4 if sample.lesion_free else 0.62
    span = max(smallest, float(np.exp(rng.uniform(np.log(tightest), np.log(1.08)))))
    if not sample.boxes:
        return 0.5 + rng.uniform(-0.4, 0.4, 2) * max(0.1, 1 - span), span
    box = np.array(sample.boxes[rng.integers(len(sample.boxes))].corners).clip(0, 1)
    span = max(span, 0.65 * float((box[2:] - box[:2]).max()))
    centre = (box[:2] + box[2:]) / 2 + rng.uniform(-0.25, 0.25, 2) * span
    return centre.clip(0.4 * min(span, 1), 1 - 0.4 * min(span, 1)), span


def rotated_crop(sample: Sample, side: int, rng: np.random.Generator) -> MaskedPicture:
    """A square crop, turned by any angle, stretched, and perhaps mirrored."""
    pixels = np.asarray(read_photo(sample.path, 3 * side).image)
    size = np.array(pixels.shape[1::-1])
    centre, span = crop_window(sample, FEWEST_PIXELS / size.min(), rng)
    # Half stay nearly upright, since whether a panicle droops is itself a sign.
    angle = rng.uniform(-0.25, 0.25) if rng.random() < 0.5 else rng.uniform(0, 2 * np.pi)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    stretch = np.exp(rng.uniform(-0.18, 0.18) * np.array([1, -1])) * (rng.choice([-1, 1]), 1)
    to_photo = size[:, None] * (turn * stretch) * span / side
    if (shrink := span * size.max() / side) > 1.4:  # Blurred first, so that veins do not alias.
        pixels = defocused(pixels, 0.35 * shrink)
    matrix = np.column_stack([to_photo, centre * size - to_photo @ [side / 2, side / 2]])
    # One source has smeared borders. All get them at times, so that they give no source away.
    border = cv2.BORDER_REPLICATE if rng.random() < 0.2 else cv2.BORDER_REFLECT
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    masked = np.dstack([pixels, _symptom_mask(sample, size)])
    warped = cv2.warpAffine(masked, matrix, (side, side), flags=flags, borderMode=border)
    return MaskedPicture(warped[..., :3].astype(np.uint8), warped[..., 3].astype(np.uint8))


def _symptom_mask(sample: Sample, size: NDArray[np.int_]) -> Mask:
    anywhere = not sample.boxes and sample.label != HEALTHY
    mask = np.full(size[::-1], 255 * anywhere, np.uint8)
    for box in sample.boxes:
        left, top, right, bottom = (np.clip(box.corners, 0, 1) * np.tile(size, 2)).astype(int)
        mask[top : bottom + 1, left : right + 1] = 255
    return mask
