"""Puts photos among what people send with them: screens, borders, stamps and pen marks."""

import string
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.tokens import Pixels

_HEIGHT = 560
_FULL_FRAME_SHARE = 0.4


def cluttered(
    photos: Sequence[Pixels], scene: Pixels, rng: np.random.Generator
) -> tuple[Pixels, NDArray[np.uint8]]:
    """A picture that holds one or two `photos`, perhaps on `scene`, and where they still show."""
    size = round(_HEIGHT * np.exp(rng.uniform(-0.85, 0.55))), _HEIGHT
    canvas = _background(photos[0], scene, size, rng)
    places = [(0, 0, *size)] if rng.random() < _FULL_FRAME_SHARE else _places(size, rng)
    shows = np.zeros(canvas.shape[:2], np.uint8)
    for photo, (left, top, right, bottom) in zip(photos, places, strict=False):
        place = np.s_[top:bottom, left:right]
        canvas[place], shows[place] = _resized(photo, (right - left, bottom - top)), 1
    for _ in range(rng.choice(4, p=(0.4, 0.3, 0.2, 0.1))):
        shows[_mark(canvas, rng)] = 0
    return canvas, shows


def _background(
    photo: Pixels, scene: Pixels, size: tuple[int, int], rng: np.random.Generator
) -> Pixels:
    kind = rng.choice(["plain", "screen", "blur", "scene"])
    if kind == "scene":
        return _resized(scene, size)
    if kind == "blur":
        return np.asarray(cv2.GaussianBlur(_resized(photo, size), (0, 0), rng.uniform(9, 25)), "u1")
    canvas = np.full((size[1], size[0], 3), _colour(rng), np.uint8)
    for _ in range(rng.integers(3, 10) if kind == "screen" else 0):
        _mark(canvas, rng)
    return canvas


def _places(size: tuple[int, int], rng: np.random.Generator) -> list[tuple[int, ...]]:
    """Left, top, right and bottom of one photo, or of two that each have half of the picture."""
    count, short = 1 + (rng.random() < 0.15), min(size)
    step = np.where(np.arange(2) == np.argmax(size), max(size) // count, 0)
    room = np.where(step > 0, step, size)
    places = []
    for number in range(count):
        sides = short * rng.uniform(0.3, 1.15) * np.exp(rng.uniform(-0.2, 0.2, 2))
        sides = np.minimum(sides, room).astype(int)
        corner = number * step + rng.integers((room - sides + 1).astype(int))
        places.append((*corner.tolist(), *(corner + sides).tolist()))
    return places


def _mark(canvas: Pixels, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Draws a panel, some text, a sticker or a pen stroke, and says which pixels it covers."""
    size = np.array(canvas.shape[1::-1])
    start, end, *others = rng.integers(size, size=(5, 2)).tolist()
    covered, pen = np.zeros(canvas.shape[:2], np.uint8), int(rng.integers(2, 10))
    kind = rng.choice(["panel", "panel", "text", "sticker", "ring", "stroke"])
    if kind == "panel":
        start[0] //= 3
        end = (start + size * rng.uniform((0.3, 0.06), (1, 0.28))).astype(int).tolist()
        cv2.rectangle(covered, start, end, (1,), cv2.FILLED)
    elif kind == "sticker":
        cv2.circle(covered, start, int(rng.integers(15, 60)), (1,), cv2.FILLED)
    elif kind == "ring":
        axes = (size * rng.uniform(0.08, 0.4, 2)).astype(int).tolist()
        cv2.ellipse(covered, (size // 4 + np.array(start) // 2).tolist(), axes, 0, 0, 360, 1, pen)
    elif kind == "stroke":
        corners = np.array([start, end, *others[: rng.integers(3)]], np.int32)
        cv2.polylines(covered, [corners], False, (1,), pen)
    where, opacity = covered > 0, rng.choice([1, 1, 0.6])
    colour = _colour(rng, vivid=kind != "panel")
    canvas[where] = (1 - opacity) * canvas[where] + opacity * colour
    if kind in ("panel", "text"):
        letters = _text(covered.shape, start, end if kind == "panel" else None, rng)
        canvas[letters] = 255 * (colour.mean() < 128) if kind == "panel" else colour
        where |= letters
    return where


def _text(
    shape: tuple[int, ...], start: list[int], end: list[int] | None, rng: np.random.Generator
) -> NDArray[np.bool_]:
    letters, height = np.zeros(shape, np.uint8), int(rng.integers(16, 36))
    right, bottom = end or (shape[1], start[1] + height * int(rng.integers(1, 4)) + 1)
    for row in range(start[1] + height, bottom, height):
        words = "".join(rng.choice(list(string.ascii_letters + string.digits + " " * 12), 24))
        cv2.putText(letters, words, (start[0] + 6, row), cv2.FONT_HERSHEY_SIMPLEX, height / 42, 255)
    letters[:, right:] = 0
    return letters > 100


def _colour(rng: np.random.Generator, vivid: bool = False) -> NDArray[np.int64]:
    if vivid and rng.random() < 0.7:
        return 240 * rng.integers(2, size=3) + rng.integers(16, size=3)
    low, high = ((0, 1), (0, 50), (255, 256), (205, 256), (0, 256))[rng.integers(5)]
    return rng.integers(low, high, 3)


def _resized(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
