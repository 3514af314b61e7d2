"""Pictures for reports, made to be read on a phone. They never carry text that a user typed."""

import math
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from bot.content.language import _, speaking
from inference.media.lettering import WHITE, Colour, paste, plate
from inference.tokens import Pixels

WIDTH, MARGIN = 900, 36
_STRONG, _PALE, _EARLIER = (23, 105, 60), (150, 205, 165), (170, 170, 170)


class Bar(BaseModel, frozen=True):
    name: str
    cases: int
    confirmed: int
    earlier: int


class BarChart(BaseModel, frozen=True):
    language: str
    bars: tuple[Bar, ...]
    compares: bool
    """With the period before."""


def draw_bar_chart(counts: BarChart) -> Pixels:
    with speaking(counts.language):
        title = _("Number of scans")
        key = [(_STRONG, _("Confirmed by a person")), (_PALE, _("Model only"))]
        key += [(_EARLIER, _("The period before"))] if counts.compares else []
    chart = np.full((110 + 130 * len(counts.bars) + 50 * len(key) + 30, WIDTH, 3), 255, np.uint8)
    _write(chart, title, MARGIN, 20, 72)
    scale = (WIDTH - 2 * MARGIN - 110) / max(max(x.cases, x.earlier) for x in counts.bars)
    for row, bar in enumerate(counts.bars):
        top = 110 + 130 * row
        _write(chart, bar.name, MARGIN, top, 56)
        _write(chart, str(bar.cases), MARGIN + round(bar.cases * scale) + 16, top + 48, 56)
        for length, colour, rows in (
            (bar.cases, _PALE, slice(top + 56, top + 98)),
            (bar.confirmed, _STRONG, slice(top + 56, top + 98)),
            (bar.earlier, _EARLIER, slice(top + 104, top + 118)),
        ):
            chart[rows, MARGIN : MARGIN + math.ceil(length * scale)] = colour
    _draw_key(chart, key, 120 + 130 * len(counts.bars))
    return chart


def _draw_key(chart: Pixels, key: Sequence[tuple[Colour, str]], top: int) -> None:
    for row, (colour, words) in enumerate(key):
        chart[top + 50 * row + 8 : top + 50 * row + 38, MARGIN : MARGIN + 30] = colour
        _write(chart, words, MARGIN + 46, top + 50 * row, 46)


def _write(chart: Pixels, text: str, left: int, top: int, height: int) -> None:
    paste(chart, plate(text, height, WHITE, widest=WIDTH - left), left - height // 4, top)
