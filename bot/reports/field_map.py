"""The map of findings: its dots for any medium, and the whole of it as a picture for a chat."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from PIL import ImageColor

from bot.content.names import name_of
from bot.reports.geography.view import LAYERS, View
from inference.labels import HEALTHY
from inference.media.lettering import INK, WHITE, Colour, paste, plate
from inference.tokens import Pixels

Findings = Sequence[dict[str, Any]]
"""Each has a `label`, a `latitude`, a `longitude` and a number of `cases`."""
MOST_DOTS = 400
PICTURE_SIDE = 900
# Mostly Okabe and Ito's colours, which the colour-blind can tell apart. Green is for healthy.
_PALETTE = [
    ImageColor.getrgb(f"#{x}")[:3]
    for x in ("d55e00", "0072b2", "cc79a7", "e69f00", "000000", "56b4e9", "882255", "f0e442")
]
_GREEN = (0, 158, 115)
_RARER, _SEA, _LAND = (140, 140, 140), (213, 231, 242), (241, 241, 228)
_LINES = {"rivers": (156, 196, 224), "provinces": (195, 193, 175), "borders": (133, 131, 111)}


@dataclass(frozen=True)
class Dot:
    x: int
    y: int
    radius: int
    finding: dict[str, Any]


@dataclass(frozen=True)
class FieldMap:
    view: View
    dots: list[Dot]
    """Largest first, so that none hides another."""
    colours: dict[str, Colour]


def lay_out(findings: Findings, side: int) -> FieldMap:
    shown = sorted(findings, key=lambda x: -x["cases"])[:MOST_DOTS]
    positions = [(x["longitude"], x["latitude"]) for x in shown]
    view, dots, totals = View.around(positions, side), [], Counter[str]()
    crowds = defaultdict[tuple[int, int], int](int)
    for finding, (x, y) in zip(shown, view.pixels(positions).tolist(), strict=True):
        totals[finding["label"]] += finding["cases"]
        # Findings in one place spiral out around the first.
        earlier = crowds[place := (40 * x // side, 40 * y // side)]
        crowds[place] += 1
        reach, turn = side / 45 * math.sqrt(min(earlier, 8)), 2.4 * earlier
        radius = side / 110 + side / 55 * math.sqrt(finding["cases"] / max(9, shown[0]["cases"]))
        spot = round(x + reach * math.cos(turn)), round(y + reach * math.sin(turn))
        dots.append(Dot(*spot, round(radius), finding))
    unused = iter(_PALETTE)
    colours = {x: _GREEN if x == HEALTHY else next(unused, _RARER) for x, _ in totals.most_common()}
    return FieldMap(view, dots, colours)


def draw_field_map(findings: Findings) -> Pixels:
    laid_out, side = lay_out(findings, PICTURE_SIDE), PICTURE_SIDE
    picture = np.full((side, side, 3), _SEA, np.uint8)
    for layer in LAYERS:
        lines = list(laid_out.view.lines(layer))
        if layer == "land":
            cv2.fillPoly(picture, lines, _LAND, cv2.LINE_AA)
        else:
            cv2.polylines(picture, lines, False, _LINES[layer], 2, cv2.LINE_AA)
    for town in laid_out.view.towns():
        name = plate(town.text, 32, _LAND)
        paste(picture, name, town.x - name.shape[1] // 2, town.y - 40)
        cv2.circle(picture, (town.x, town.y), 4, INK, -1, cv2.LINE_AA)
    for dot in laid_out.dots:
        colour = laid_out.colours[dot.finding["label"]]
        cv2.circle(picture, (dot.x, dot.y), dot.radius + 2, WHITE, -1, cv2.LINE_AA)
        cv2.circle(picture, (dot.x, dot.y), dot.radius, colour, -1, cv2.LINE_AA)
    kilometres, length = laid_out.view.ruler()
    paste(picture, plate(f"{kilometres} km", 36, WHITE), 30, side - 76)
    picture[side - 36 : side - 30, 30 : 30 + length] = INK
    return np.vstack([picture, *(_key_row(*entry) for entry in laid_out.colours.items())])


def _key_row(label: str, colour: Colour) -> Pixels:
    row = np.full((50, PICTURE_SIDE, 3), 255, np.uint8)
    cv2.circle(row, (45, 25), 14, colour, -1, cv2.LINE_AA)
    paste(row, plate(name_of(label), 46, WHITE, widest=PICTURE_SIDE - 70), 70, 2)
    return row
