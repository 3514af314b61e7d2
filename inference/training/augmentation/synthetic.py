"""Synthetic pictures: backgrounds to paste a leaf on, and drawings that are not rice."""

import string

import cv2
import numpy as np

from inference.tokens import Pixels

_BACKGROUND_COLOURS = np.array([(235, 235, 235), (40, 38, 36), (125, 100, 75), (205, 155, 125)])
"""Paper, black cloth, soil and skin."""


def plain_background(side: int, rng: np.random.Generator) -> Pixels:
    """One colour, with a faint texture and uneven light."""
    base = rng.choice(_BACKGROUND_COLOURS, p=(0.64, 0.12, 0.12, 0.12))
    colour = base * rng.uniform(0.92, 1.08, 3)
    light = cv2.resize(rng.uniform(0.75, 1.08, (3, 3)), (side, side), interpolation=cv2.INTER_CUBIC)
    fineness = int(rng.integers(8, side))
    texture = cv2.resize(rng.normal(0, rng.uniform(0, 0.05), (fineness, fineness)), (side, side))
    return np.asarray((colour * (light + texture)[..., None]).clip(0, 255), np.uint8)


def drawing(side: int, rng: np.random.Generator) -> Pixels:
    """Flat shapes and words as in a diagram or on a screen; at times only the background."""

    def colour() -> list[int]:
        return list(rng.integers(256, size=3).tolist())

    def point() -> list[int]:
        return list(rng.integers(side, size=2).tolist())

    flat = rng.random() >= 0.5
    canvas = np.full((side, side, 3), colour(), np.uint8) if flat else plain_background(side, rng)
    for shape in rng.integers(4, size=max(0, int(rng.integers(-3, 14)))):
        thickness = int(rng.choice([cv2.FILLED, 2, 5]))
        if shape == 0:
            cv2.rectangle(canvas, point(), point(), colour(), thickness)
        elif shape == 1:
            cv2.circle(canvas, point(), int(rng.integers(4, side // 3)), colour(), thickness)
        elif shape == 2:
            cv2.line(canvas, point(), point(), colour(), abs(thickness))
        else:
            word = "".join(rng.choice(list(string.ascii_letters + "   "), 14))
            cv2.putText(canvas, word, point(), cv2.FONT_HERSHEY_SIMPLEX, 0.6, colour())
    return canvas
