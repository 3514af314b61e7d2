"""Marks findings on photos."""

import math
from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from inference.labels import display_name
from inference.media.geometry import Floats
from inference.media.lettering import INK, Colour, contrasting, paste, plate
from inference.result import Box, Opinion
from inference.tokens import Pixels

Words = Mapping[str, str]
"""What to write for a label or a verdict. Anything missing is written in English."""

WHOLE = np.array([[0.0, 0, 1, 1]])
"""One tile that is all of a picture."""
GREY = (88, 92, 96)
# Red, purple and blue belong to the first three alone.
_COLOURS: dict[str, Colour] = {
    "sheath_blight": (235, 20, 20),
    "stem_borer": (150, 30, 210),
    "brown_spot": (20, 70, 245),
    "healthy": (20, 125, 60),
    "leaf_blast": (255, 150, 0),
    "neck_blast": (125, 75, 25),
    "bacterial_leaf_blight": (255, 225, 0),
    "hispa": (0, 225, 225),
    "tungro": (255, 165, 200),
    "narrow_brown_spot": (250, 250, 250),
    "leaf_scald": (15, 15, 15),
}
_OTHER = (255, 195, 90)
_VERDICTS = {"unsure": "Not sure", "retake": "Please try again", "not_rice": "Not rice"}


def colour_of(label: str) -> Colour:
    return _COLOURS.get(label, _OTHER)


def word(key: str, words: Words) -> str:
    return words.get(key) or _VERDICTS.get(key) or display_name(key)


def headline(opinion: Opinion, words: Words) -> tuple[str, Colour]:
    if opinion.verdict != "diagnosis":
        return word(opinion.verdict, words), GREY
    percent = min(99, round(100 * opinion.confidence))  # No model is ever certain.
    return f"{word(opinion.label, words)}  {percent}%", colour_of(opinion.label)


def draw_banner(picture: Pixels, text: str, colour: Colour) -> None:
    """An opaque strip along the top, so a later banner replaces it."""
    height = max(8, min(picture.shape[0] // 6, picture.shape[1] // 12))
    picture[:height] = colour
    lettering = plate(text, height, colour, widest=picture.shape[1])
    paste(picture, lettering, 0, (height - lettering.shape[0]) // 2)


def draw_evidence(
    picture: Pixels, evidence: NDArray[np.float32], colour: Colour, tiles: Floats = WHOLE
) -> None:
    """Ring the places that spoke most for the label. A tint would hide the symptom's colours.

    `evidence` has a square grid for each of `tiles`, which are boxes in shares of the picture.
    """
    grids = evidence.clip(0).reshape(len(tiles), *evidence.shape[-2:])
    side = 8 * grids.shape[1]
    heats = [cv2.GaussianBlur(cv2.resize(x, (side, side)), (0, 0), 4) for x in grids]
    # Grown a little, so that the ring passes around a small spot and not through it.
    growth = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))
    outlines = []
    for heat, box in zip(heats, tiles * np.tile(picture.shape[1::-1], 2), strict=True):
        strong = cv2.dilate((heat > 0.3 * np.max(heats)).astype(np.uint8), growth)
        rings, _ = cv2.findContours(strong, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        scale = (box[2:] - box[:2]) / side
        outlines += [(box[:2] + (_smoothed(x[:, 0]) + 0.5) * scale).astype("i4") for x in rings]
    width = line_width(picture)
    cv2.polylines(picture, outlines, True, contrasting(colour), width + 2, cv2.LINE_AA)
    cv2.polylines(picture, outlines, True, colour, width, cv2.LINE_AA)


def draw_box(picture: Pixels, box: Box, colour: Colour) -> None:
    width = line_width(picture)
    cv2.rectangle(picture, box[:2], box[2:], contrasting(colour), width + 2)
    cv2.rectangle(picture, box[:2], box[2:], colour, width)


def line_width(picture: Pixels) -> int:
    return max(2, round(max(picture.shape[:2]) / 210))


def contact_sheet(pictures: Sequence[Pixels], width: int = 1080) -> Pixels:
    columns = math.ceil(math.sqrt(len(pictures)))
    cell_width = width // columns
    shape = float(np.median([picture.shape[0] / picture.shape[1] for picture in pictures]))
    cell_height = round(cell_width * min(max(shape, 0.5), 2))
    rows = math.ceil(len(pictures) / columns)
    sheet = np.full((rows * cell_height, columns * cell_width, 3), INK, np.uint8)
    for place, picture in enumerate(pictures):
        cell = ImageOps.pad(Image.fromarray(picture), (cell_width - 6, cell_height - 6), color=INK)
        row, column = divmod(place, columns)
        paste(sheet, np.asarray(cell), column * cell_width + 3, row * cell_height + 3)
    return sheet


def _smoothed(ring: NDArray[np.generic]) -> NDArray[np.float64]:
    return np.asarray(np.mean([np.roll(ring, step, axis=0) for step in range(-3, 4)], axis=0))
