"""Augments a photo afresh for each fine-tuning step, so that only its symptom stays the same."""

from collections.abc import Sequence

import numpy as np

from inference.data.dataset import Sample
from inference.labels import HEALTHY, NOT_RICE
from inference.tokens import Pixels
from inference.training.augmentation.camera import defocused, with_camera_effects
from inference.training.augmentation.cropping import MaskedPicture, rotated_crop
from inference.training.augmentation.cut_and_paste import leaf_strip, pasted, plant_on_paper
from inference.training.augmentation.synthetic import drawing, plain_background

PASTED_SHARE = 0.42
"""The share of photos whose plant is cut out and pasted on another background."""
DRAWN_SHARE = 0.12
"""The share of not-rice photos that a drawing or a bare sheet replaces, as no source has those."""


class Augmenter:
    def __init__(self, samples: Sequence[Sample], side: int) -> None:
        """`samples` supply the backgrounds."""
        self._side = side
        self._healthy = [sample for sample in samples if sample.label == HEALTHY]
        self._lesion_free = [sample for sample in samples if sample.lesion_free]

    def __call__(self, sample: Sample, rng: np.random.Generator) -> MaskedPicture:
        picture = rotated_crop(sample, self._side, rng)
        if sample.label == NOT_RICE and rng.random() < DRAWN_SHARE:
            picture = MaskedPicture(drawing(self._side, rng), picture.symptom_mask)
        elif rng.random() < PASTED_SHARE:
            outline = plant_on_paper(picture.pixels)
            if outline is None and (sample.boxes or rng.random() < 0.5):
                outline = leaf_strip(picture, sample, rng)
            if outline is not None:
                picture = pasted(picture, outline, self._background(sample, rng), rng)
        pixels = with_camera_effects(picture.pixels, rng, blur_chance=0.3)
        return MaskedPicture(pixels, picture.symptom_mask)

    def _background(self, sample: Sample, rng: np.random.Generator) -> Pixels:
        draw = rng.random()
        if draw < 0.4 or not self._healthy or sample.label == NOT_RICE:
            return plain_background(self._side, rng)
        # A not-rice background is blurred heavily, so that it cannot be taken for the subject.
        choices, blur = (self._healthy, (0.3, 4)) if draw < 0.8 else (self._lesion_free, (3, 8))
        behind = rotated_crop(choices[rng.integers(len(choices))], self._side, rng)
        return defocused(behind.pixels, rng.uniform(*blur))
