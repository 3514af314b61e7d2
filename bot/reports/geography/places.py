"""Names a position by the nearest town."""

import csv
import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

KM_PER_DEGREE = 111.2
FARTHEST_KM = 150
_IN_TOWN_KM = 6
_DIRECTIONS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


class Towns(NamedTuple):
    names: list[str]
    positions: NDArray[np.float64]
    """Longitude and latitude."""


class Nearest(NamedTuple):
    name: str
    position: tuple[float, float]
    kilometres: float
    direction: str
    """From the town."""


@cache
def towns() -> Towns:
    with Path(__file__).with_name("towns.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    positions = np.array([(x["longitude"], x["latitude"]) for x in rows], float)
    return Towns([row["name"] for row in rows], positions)


def nearest_town(latitude: float, longitude: float) -> Nearest | None:
    names, positions = towns()
    east = (longitude - positions[:, 0]) * math.cos(math.radians(latitude))
    north = latitude - positions[:, 1]
    index = int((east**2 + north**2).argmin())
    if (kilometres := KM_PER_DEGREE * math.hypot(east[index], north[index])) > FARTHEST_KM:
        return None
    eighths = round(math.degrees(math.atan2(east[index], north[index])) / 45)
    return Nearest(names[index], tuple(positions[index]), kilometres, _DIRECTIONS[eighths % 8])


def place_name(latitude: float, longitude: float) -> str:
    if (town := nearest_town(latitude, longitude)) is None:
        return f"{latitude:.1f}, {longitude:.1f}"
    if town.kilometres < _IN_TOWN_KM:
        return town.name
    return f"{town.kilometres:.0f} km {town.direction} of {town.name}"


def area_centre(area: str) -> tuple[float, float]:
    latitude, longitude = map(float, area.split(","))
    return latitude, longitude


def area_name(area: str) -> str:
    return place_name(*area_centre(area))
