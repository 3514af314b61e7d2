"""Draws text with bundled fonts, shaped, so that every supported script looks right anywhere."""

import threading
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np

from inference.tokens import Pixels

Colour = tuple[int, int, int]
WHITE = (255, 255, 255)
INK = (28, 32, 30)

_FONTS = Path(__file__).with_name("fonts")
_FONT_OF_SCRIPT = {
    "BENGALI": "NotoSansBengali-Bold.ttf",
    "DEVANAGARI": "NotoSansDevanagari-Bold.ttf",
    "CJK": "NotoSansSC-Bold.otf",
}
_font_in_use = threading.Lock()  # OpenCV's font faces keep state while they draw.


def font_file(text: str) -> Path:
    scripts = (unicodedata.name(letter, "?").split()[0] for letter in text)
    names = (_FONT_OF_SCRIPT[script] for script in scripts if script in _FONT_OF_SCRIPT)
    return _FONTS / next(names, "NotoSans-Bold.ttf")


def contrasting(colour: Colour) -> Colour:
    return INK if np.dot(colour, (0.3, 0.6, 0.1)) > 140 else WHITE


def plate(text: str, height: int, colour: Colour, widest: int = 10_000) -> Pixels:
    """The text on a strip of colour just wide enough for it, shrunk if it passes `widest`."""
    strip = _plate(text, height, colour)
    if strip.shape[1] <= widest:
        return strip
    size = (widest, max(1, height * widest // strip.shape[1]))
    return np.asarray(cv2.resize(strip, size, interpolation=cv2.INTER_AREA), np.uint8)


def paste(picture: Pixels, patch: Pixels, left: int, top: int) -> None:
    """Copy `patch` in, pushed back inside where it would cross an edge."""
    patch = patch[: picture.shape[0], : picture.shape[1]]
    height, width = patch.shape[:2]
    left = max(0, min(left, picture.shape[1] - width))
    top = max(0, min(top, picture.shape[0] - height))
    picture[top : top + height, left : left + width] = patch


@lru_cache(maxsize=256)
def _plate(text: str, height: int, colour: Colour) -> Pixels:
    margin, size = height // 4, max(6, int(height * 0.62))
    with _font_in_use:
        face = _face(font_file(text))
        _, _, width, _ = cv2.getTextSize((0, 0), text, (0, 0), face, size)
        strip = np.full((height, width + 2 * margin, 3), colour, np.uint8)
        cv2.putText(strip, text, (margin, int(height * 0.73)), contrasting(colour), face, size)
    return strip


@cache
def _face(path: Path) -> cv2.FontFace:
    return cv2.FontFace(str(path))
