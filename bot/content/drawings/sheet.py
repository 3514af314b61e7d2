"""A question's drawings as one numbered picture, for chats that cannot put them on buttons."""

import io
import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import resvg_py
from PIL import Image

from bot.content.drawings import drawing_path
from inference.media.lettering import INK, WHITE, paste, plate
from inference.tokens import Pixels

COLUMNS = 2  # With more, each drawing is too small in a phone's chat bubble.
SIDE = 360  # Of one drawing, in pixels.
GAP = 14
NUMBER_HEIGHT = 84


def numbered_sheet(names: Sequence[str]) -> Pixels:
    """The drawings in reading order, numbered from 1. The picture is shared, so it is read-only."""
    return _numbered_sheet(tuple(names))


@lru_cache(maxsize=16)
def _numbered_sheet(names: tuple[str, ...]) -> Pixels:
    step = SIDE + GAP
    rows, columns = math.ceil(len(names) / COLUMNS), min(len(names), COLUMNS)
    sheet = np.full((GAP + rows * step, GAP + columns * step, 3), WHITE, np.uint8)
    for index, name in enumerate(names):
        row, column = divmod(index, COLUMNS)
        left, top = GAP + column * step, GAP + row * step
        paste(sheet, rendered(name), left, top)
        paste(sheet, plate(str(index + 1), NUMBER_HEIGHT, INK), left, top)
    sheet.flags.writeable = False
    return sheet


def rendered(name: str) -> Pixels:
    """One drawing as a square of `SIDE` pixels."""
    path = drawing_path(name)
    if path is None:
        raise LookupError(f"There is no drawing named {name!r}.")
    png = resvg_py.svg_to_bytes(
        svg_path=str(path), width=SIDE, height=SIDE, background="white", skip_system_fonts=True
    )
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))
