"""Measures what makes a picture unfit to judge. It is given the pixels that the model sees."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.result import Flaw
from inference.tokens import Pixels

_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
_GRAIN_SIDE = 336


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
    plant, third = _plant(pixels), len(pixels) // 3
    bright_sky = np.median(pixels[:third:3, ::3, 2]) > 120
    return bool(bright_sky and plant[:third].mean() < 0.02 and plant[-third:].mean() > 0.7)


def brightness(pixels: Pixels) -> float:
    """Of the brightest parts, since a lit leaf on a black cloth is fine."""
    return float(np.percentile(pixels[::3, ::3].max(-1), 98))


def shadow(pixels: Pixels) -> float:
    """Of the darkest parts, since a leaf on white paper is fine."""
    return float(np.percentile(pixels[::3, ::3, 1], 1))


def blown_share(pixels: Pixels) -> float:
    """The share of the coloured pixels that are brighter than the camera could record."""
    sample = pixels[::3, ::3]
    high, low = sample.max(-1), sample.min(-1)
    coloured = high - low > 25
    return float((high[coloured] >= 250).sum() / (coloured.sum() + 20))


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
    plant = _plant(pixels)
    if plant.mean() < 0.1:
        return 0
    # On a smaller picture the same leaves are finer, without being any further away.
    scale = min(1, np.sqrt(grey.size) / _GRAIN_SIDE)
    fine, middle, coarse = (cv2.GaussianBlur(grey, (0, 0), x * scale) for x in (1, 2.5, 6))
    return float(np.abs(grey - fine)[plant].mean() / (np.abs(middle - coarse)[plant].mean() + 0.5))


def _plant(pixels: Pixels) -> NDArray[np.bool_]:
    return np.asarray(pixels[..., 1] > pixels[..., 2] * np.float32(1.15) + 5)
