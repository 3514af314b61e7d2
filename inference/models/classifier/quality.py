"""Measures what makes a picture unfit to judge. It is given the pixels that the model sees."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.labels import HEALTHY
from inference.result import Flaw, Opinion
from inference.tokens import Pixels

_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
_GRAIN_SIDE = 336
_GREEN_FROM = 0.1
"""How far a hue lies from pure yellow towards pure green."""


@dataclass(frozen=True)
class Limits:
    brightness: float
    shadow: float
    blown_share: float
    crispest_way: float
    softest_way: float
    grain: float


HOPELESS = Limits(70, 175, 0.6, 0.215, 0.145, grain=1.3)
"""About one training photo in fifty is past one of these. Such a picture gets no diagnosis."""
POOR = Limits(110, 140, 0.3, 0.26, 0.16, grain=1.05)
"""If the model is unsure of a picture that is past one of these, that is the likely reason."""
HOPELESS_FRAME = replace(HOPELESS, crispest_way=0.18, softest_way=0.135)
"""The detector is trained for a clip's blur, and has several frames to go by."""
LEAST_GREEN = 0.4
"""Ripe rice falls below this too, as a photo cannot tell ripening from hunger."""


def checked(opinion: Opinion, pixels: Pixels, filmed: bool = False) -> Opinion:
    """Sends an unfit picture back, and doubts the health of a plant that is not green."""
    limits = POOR if opinion.verdict == "unsure" else HOPELESS
    flaw = flaw_of(pixels, HOPELESS_FRAME if filmed else limits)
    # A page is pale without being overexposed, and a dog is no better from nearer.
    if flaw and not (opinion.verdict == "not_rice" and flaw in ("glare", "far")):
        return opinion.model_copy(update={"verdict": "retake", "flaw": flaw})
    if opinion.verdict == "diagnosis" and looks_unwell(opinion.label, pixels):
        return opinion.model_copy(update={"verdict": "unsure"})
    return opinion


def looks_unwell(label: str, pixels: Pixels) -> bool:
    """The model takes any leaf without lesions for healthy, even one that is yellow all over."""
    return label == HEALTHY and green_share(pixels) < LEAST_GREEN


def flaw_of(pixels: Pixels, limits: Limits) -> Flaw | None:
    if brightness(pixels) < limits.brightness:
        return "dark"
    if blown_share(pixels) > limits.blown_share or shadow(pixels) > limits.shadow:
        return "glare"
    ways = crispness(pixels)
    if max(ways) < limits.crispest_way or min(ways) < limits.softest_way:
        return "blurred"
    return "far" if is_landscape(pixels) or grain(pixels) > limits.grain else None


def is_landscape(pixels: Pixels) -> bool:
    """Sky above and crop from side to side below."""
    plant, third = plant_mask(pixels), len(pixels) // 3
    bright_sky = np.median(pixels[:third:3, ::3, 2]) > 120
    return bool(bright_sky and plant[:third].mean() < 0.02 and plant[-third:].mean() > 0.7)


def brightness(pixels: Pixels) -> float:
    """Of the brightest parts, since a lit leaf on a black cloth is fine."""
    return float(np.percentile(pixels[::3, ::3].max(-1), 98))


def shadow(pixels: Pixels) -> float:
    """Of the darkest colour in the darkest parts, since a pale leaf on white paper is fine."""
    return float(np.percentile(pixels[::3, ::3].min(-1), 0.5))


def blown_share(pixels: Pixels) -> float:
    """The share of the plant that is brighter than the camera could record."""
    plant = _plant_colours(pixels)
    return float((plant.max(-1) >= 250).sum() / (len(plant) + 20))


def green_share(pixels: Pixels) -> float:
    """The share of the plant that is green, as against yellow, straw or brown."""
    red, green, blue = _plant_colours(pixels).T
    return float((green - red > _GREEN_FROM * (green - blue)).sum() / max(len(red), 1))


def crispness(pixels: Pixels) -> list[float]:
    """How abrupt the strongest edges are, in each of four directions.

    Only the strongest count, because a sharp leaf often stands before a blurred field.
    """
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)

    def change(down: int, across: int, reach: int) -> float:
        rows, columns = grey.shape
        here = grey[8 : rows - 8, 8 : columns - 8]
        there = grey[8 + down * reach :, 8 + across * reach :][: rows - 16, : columns - 16]
        counts = cv2.calcHist([cv2.absdiff(here, there)], [0], None, [256], [0, 256]).ravel()
        return float(np.cbrt(counts @ np.arange(256.0) ** 3))

    return [change(*way, 1) / (change(*way, 8) + 1) for way in _DIRECTIONS]


def grain(pixels: Pixels) -> float:
    """Fine detail against coarse among the plants. From afar, leaves shrink to a fine grain."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    plant = plant_mask(pixels)
    if plant.mean() < 0.1:
        return 0
    # On a smaller picture the same leaves are finer, without being any further away.
    scale = min(1, np.sqrt(grey.size) / _GRAIN_SIDE)
    fine, middle, coarse = (cv2.GaussianBlur(grey, (0, 0), x * scale) for x in (1, 2.5, 6))
    return float(np.abs(grey - fine)[plant].mean() / (np.abs(middle - coarse)[plant].mean() + 0.5))


def _plant_colours(pixels: Pixels) -> NDArray[np.int16]:
    """A sample of the green, yellow and brown pixels. Paper is bluish, or pale in warm light."""
    sample = pixels[::3, ::3].reshape(-1, 3).astype(np.int16)
    red, green, blue = sample.T
    coloured = np.where(blue > 170, green - blue > 45, np.maximum(red, green) - blue > 25)
    return np.asarray(sample[coloured])


def plant_mask(pixels: Pixels) -> NDArray[np.bool_]:
    return np.asarray(pixels[..., 1] > pixels[..., 2] * np.float32(1.15) + 5)
