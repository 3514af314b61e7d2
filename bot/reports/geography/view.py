"""What a square map shows, in its own pixels. It is Web Mercator, so that tiles fit under it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bot.reports.geography.places import KM_PER_DEGREE, nearest_town, towns

Points = NDArray[np.float64]
Layer = Literal["land", "rivers", "provinces", "borders"]
LAYERS: tuple[Layer, ...] = ("land", "rivers", "provinces", "borders")
NARROWEST_KM = 50
MOST_TOWNS = 14
_EQUATOR_KM = 360 * KM_PER_DEGREE
_TILE_PIXELS = 256


class Mark(NamedTuple):
    text: str
    x: int
    y: int


class Tile(NamedTuple):
    url: str
    x: float
    y: float
    side: float


@dataclass(frozen=True)
class View:
    corner: Points
    span: float
    """Both as shares of the whole world's map."""
    side: int
    kilometres: float
    """Across the middle."""

    @classmethod
    def around(cls, positions: Sequence[tuple[float, float]], side: int) -> "View":
        """Holds these longitudes and latitudes, and a town to find them by."""
        longitude, latitude = np.median(positions, 0).clip((-180, -85), (180, 85)).tolist()
        town = nearest_town(latitude, longitude)
        points = _project([*positions, *([town.position] if town else [])])
        world_km = _EQUATOR_KM * math.cos(math.radians(latitude))
        span = max(1.3 * float(np.ptp(points, axis=0).max()), NARROWEST_KM / world_km)
        return cls((points.min(0) + points.max(0) - span) / 2, span, side, span * world_km)

    def pixels(self, positions: ArrayLike) -> NDArray[np.int32]:
        return self._scaled(_project(positions))

    def lines(self, layer: Layer) -> Iterator[NDArray[np.int32]]:
        """What lies outside is pressed onto a frame just beyond the edge."""
        lines, lowest, highest = _outlines(layer)
        crosses = (highest > self.corner) & (lowest < self.corner + self.span)
        is_visible = crosses.all(1) & ((highest - lowest).max(1) > 3 * self.span / self.side)
        for index in np.flatnonzero(is_visible):
            line = self._scaled(lines[index]).clip(-self.side, 2 * self.side)
            moves = np.diff(line, axis=0, prepend=line[:1] + 1).any(1)
            yield line[moves]

    def towns(self) -> list[Mark]:
        """The largest, wherever there is room for a name."""
        names, positions = towns()
        spots, marks = self.pixels(positions), list[Mark]()
        inside = ((spots > 0.05 * self.side) & (spots < 0.95 * self.side)).all(1)
        for index in np.flatnonzero(inside)[: 10 * MOST_TOWNS]:
            x, y = spots[index].tolist()
            if all(abs(x - m.x) > self.side / 4 or abs(y - m.y) > self.side / 16 for m in marks):
                marks.append(Mark(names[index], x, y))
        return marks[:MOST_TOWNS]

    def ruler(self) -> tuple[int, int]:
        """A round number of kilometres, and its length."""
        power = 10 ** math.floor(math.log10(self.kilometres / 4))
        kilometres = max(x * power for x in (1, 2, 5) if x * power <= self.kilometres / 4)
        return kilometres, round(self.side * kilometres / self.kilometres)

    def tiles(self, template: str) -> list[Tile]:
        zoom = max(0, round(math.log2(self.side / _TILE_PIXELS / self.span)))
        count, tiles = 2**zoom, []
        first, last = ((x * count).astype(int) for x in (self.corner, self.corner + self.span))
        for x, y in product(*map(range, first.clip(0), (last + 1).clip(max=count))):
            url = template.replace("{z}", str(zoom)).replace("{x}", str(x)).replace("{y}", str(y))
            left, top = (np.array((x, y)) / count - self.corner) / self.span * self.side
            tiles.append(Tile(url, left, top, self.side / self.span / count))
        return tiles

    def _scaled(self, points: Points) -> NDArray[np.int32]:
        return np.asarray(((points - self.corner) / self.span * self.side).round(), np.int32)


def _project(positions: ArrayLike) -> Points:
    longitude, latitude = np.asarray(positions, float).T
    north = np.arcsinh(np.tan(np.radians(latitude.clip(-85, 85))))
    return np.stack([longitude / 360 + 0.5, 0.5 - north / math.tau], -1)


@cache
def _outlines(layer: Layer) -> tuple[list[Points], Points, Points]:
    """The lines, and the corners of the box around each."""
    with np.load(Path(__file__).with_name("outlines.npz")) as file:
        points = _project(file[f"{layer}_steps"].cumsum(1).T / 100)
        lengths = file[f"{layer}_lengths"]
    starts = lengths.cumsum() - lengths
    boxes = np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)
    return np.split(points, starts[1:]), *boxes
