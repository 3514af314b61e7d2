"""Pictures for reports, made to be read on a phone. They never carry text that a user typed."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from pydantic import BaseModel

from bot.content.language import _, speaking
from bot.content.names import name_of
from inference.media.drawing import colour_of
from inference.media.lettering import INK, WHITE, Colour, paste, plate
from inference.tokens import Pixels

WIDTH, MARGIN = 900, 36
_STRONG, _PALE, _EARLIER = (23, 105, 60), (150, 205, 165), (170, 170, 170)
_KM_PER_DEGREE = 111.2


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


def field_map(points: Sequence[dict[str, Any]]) -> Pixels:
    """A dot for each field and finding, north up, sized by the number of scans."""
    labels = sorted({point["label"] for point in points})
    chart = np.full((WIDTH + 50 * len(labels) + 20, WIDTH, 3), 255, np.uint8)
    chart[MARGIN : WIDTH - MARGIN, MARGIN:-MARGIN] = (238, 243, 235)
    places = np.array([(point["longitude"], -point["latitude"]) for point in points])
    centre = (places.min(0) + places.max(0)) / 2
    kilometres = (places - centre) * _KM_PER_DEGREE * (math.cos(math.radians(centre[1])), 1)
    span = max(2.0, 2 * float(np.abs(kilometres).max()))
    scale = (WIDTH - 300) / span
    for point, place in sorted(zip(points, kilometres, strict=True), key=lambda x: -x[0]["cases"]):
        # One field's findings fan out around it, so that none hides another.
        turn = 2 * math.pi * labels.index(point["label"]) / len(labels)
        x, y = (WIDTH / 2 + place * scale + (16 * math.cos(turn), 16 * math.sin(turn))).tolist()
        spot, radius = (round(x), round(y)), round(min(40, 12 * math.sqrt(point["cases"])))
        cv2.circle(chart, spot, radius, colour_of(point["label"]), -1, cv2.LINE_AA)
        cv2.circle(chart, spot, radius, INK, 2, cv2.LINE_AA)
    ruler = 10 ** math.floor(math.log10(span / 2))
    chart[WIDTH - 72 : WIDTH - 66, 60 : 60 + round(ruler * scale)] = INK
    ground = (238, 243, 235)
    paste(chart, plate(f"{ruler:g} km", 40, ground), 50, WIDTH - 116)
    paste(chart, plate(f"{-centre[1]:.2f}, {centre[0]:.2f}", 40, ground), 50, 44)
    cv2.arrowedLine(chart, (WIDTH - 76, 130), (WIDTH - 76, 60), INK, 4, cv2.LINE_AA, tipLength=0.3)
    _draw_key(chart, [(colour_of(label), name_of(label)) for label in labels], WIDTH - 10)
    return chart


def _draw_key(chart: Pixels, key: Sequence[tuple[Colour, str]], top: int) -> None:
    for row, (colour, words) in enumerate(key):
        chart[top + 50 * row + 8 : top + 50 * row + 38, MARGIN : MARGIN + 30] = colour
        _write(chart, words, MARGIN + 46, top + 50 * row, 46)


def _write(chart: Pixels, text: str, left: int, top: int, height: int) -> None:
    paste(chart, plate(text, height, WHITE, widest=WIDTH - left), left - height // 4, top)
