"""Classifies a photo whole, or only the part of it that shows the plant."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.special import expit

from inference.media.drawing import WHOLE
from inference.media.geometry import Floats
from inference.media.photos import squeezed
from inference.models.classifier.network import Activations
from inference.models.loaded import Models
from inference.models.plant_finder import SURELY_CLUTTER, plant_parts, tiles_of, without_marks
from inference.result import Opinion
from inference.tokens import Pixels, Tokens

LEAST_CLUTTER = 0.03
"""A picture with a smaller share of cluttered patches is not worth another pass."""
PLAINLY_RICE = -1.5
"""The not-rice logit that a part must stay below to overrule the whole: any street has greenery."""


@dataclass(frozen=True)
class Region:
    """A part of a photo, and what the classifier makes of it."""

    tiles: Floats
    """Boxes in shares of the photo's sides."""
    tokens: Tokens
    """The tiles' grids, one below the other."""
    pixels: Pixels
    """Of the box around all tiles, at the classifier's size."""
    activations: Activations
    opinion: Opinion

    @property
    def bounds(self) -> Floats:
        return _around(self.tiles)

    @property
    def strength(self) -> float:
        """The chance that it is rice and that the label is right."""
        return self.opinion.confidence * float(expit(-self.activations.reading.not_rice_logit))


def whole_photo(models: Models, image: Image.Image) -> Region:
    pixels = _square(models, image, WHOLE[0])
    return _region(models, WHOLE, [pixels], pixels)


def find_plant(models: Models, image: Image.Image, whole: Region) -> Region:
    """The plant without what surrounds or covers it, or `whole` if that is judged no better."""
    if not models.plant_finder:
        return whole
    logits = models.plant_finder.logits(whole.tokens)
    if (logits < SURELY_CLUTTER).mean() < LEAST_CLUTTER or not len(parts := plant_parts(logits)):
        return whole
    tiles = tiles_of(parts, image.size)
    squares = [without_marks(_square(models, image, tile), tile, logits) for tile in tiles]
    plant = _region(models, tiles, squares, _square(models, image, _around(tiles)))
    if (
        whole.opinion.verdict == "not_rice"
        and plant.activations.reading.not_rice_logit > PLAINLY_RICE
    ):
        return whole
    return max(whole, plant, key=lambda region: region.strength)


def evidence_for(models: Models, region: Region, label: str) -> NDArray[np.float32]:
    """Each patch's share in this label's score, by tile, row and column."""
    evidence = models.classifier.evidence(region.activations, label)
    return evidence.reshape(len(region.tiles), -1, evidence.shape[1])


def cropped(image: Image.Image, box: Floats) -> Image.Image:
    left, top, right, bottom = (box * np.tile(image.size, 2)).round().astype(int).tolist()
    return image.crop((left, top, right, bottom))


def _square(models: Models, image: Image.Image, box: Floats) -> Pixels:
    return squeezed(cropped(image, box), (models.classifier.card.side,) * 2)


def _region(models: Models, tiles: Floats, squares: Sequence[Pixels], pixels: Pixels) -> Region:
    classifier = models.classifier
    tokens = np.vstack([models.extract_features(x, classifier.card.backbone) for x in squares])
    activations = classifier.activations(tokens)  # The heads pool any number of patches.
    return Region(tiles, tokens, pixels, activations, classifier.judge(activations, pixels))


def _around(boxes: Floats) -> Floats:
    return np.concatenate([boxes[:, :2].min(0), boxes[:, 2:].max(0)])
