"""Who is near whom, and which outbreak warnings have been proposed."""

import math
import time
from dataclasses import dataclass
from typing import Any, Literal

from sqlite_utils import Database

from storage import database
from storage.tallies import CONFIRMED

_EARTH_RADIUS_KM = 6371


@dataclass(frozen=True)
class Circle:
    latitude: float
    longitude: float
    kilometres: float

    def holds(self, latitude: float, longitude: float) -> bool:
        here, there = math.radians(self.latitude), math.radians(latitude)
        across = math.radians(longitude - self.longitude)
        haversine = (
            math.sin((there - here) / 2) ** 2
            + math.cos(here) * math.cos(there) * math.sin(across / 2) ** 2
        )
        return 2 * _EARTH_RADIUS_KM * math.asin(min(1, math.sqrt(haversine))) <= self.kilometres


@dataclass(frozen=True)
class Alert:
    id: int
    label: str
    latitude: float
    longitude: float
    state: Literal["proposed", "sent", "dismissed"]
    created: float


def witnesses(db: Database, label: str, circle: Circle, since: float) -> set[int]:
    """The farmers in the circle for whom a person has confirmed this problem."""
    rows = _within(
        db,
        circle,
        "SELECT fields.* FROM fields JOIN cases ON cases.field_id = fields.id"
        " JOIN findings ON findings.case_id = cases.id"
        f" WHERE findings.label = ? AND {CONFIRMED} AND cases.created >= ?",
        label,
        since,
    )
    return {row["farmer_id"] for row in rows}


def farmers_within(db: Database, circle: Circle) -> set[int]:
    sql = "SELECT * FROM fields WHERE true"
    return {row["farmer_id"] for row in _within(db, circle, sql)}


def already_proposed(db: Database, label: str, circle: Circle, since: float) -> bool:
    sql = "SELECT * FROM alerts WHERE label = ? AND created >= ?"
    return bool(_within(db, circle, sql, label, since))


def add(db: Database, label: str, circle: Circle) -> int:
    # The row outlives its farmers, so it holds a neighbourhood and not a field.
    place = {"latitude": round(circle.latitude, 2), "longitude": round(circle.longitude, 2)}
    return database.insert(db, "alerts", label=label, **place, created=time.time())


def get(db: Database, alert_id: int) -> Alert | None:
    rows = db.query("SELECT * FROM alerts WHERE id = ?", [alert_id])
    return next((Alert(**row) for row in rows), None)


def proposed(db: Database, since: float) -> list[Alert]:
    rows = db.query("SELECT * FROM alerts WHERE state = 'proposed' AND created >= ?", [since])
    return [Alert(**row) for row in rows]


def decide(db: Database, alert_id: int, sent: bool) -> None:
    database.update(db, "alerts", alert_id, state="sent" if sent else "dismissed")


def _within(db: Database, circle: Circle, sql: str, *values: object) -> list[dict[str, Any]]:
    reach = math.degrees(circle.kilometres / _EARTH_RADIUS_KM)
    band = (circle.latitude - reach, circle.latitude + reach)
    rows = db.query(f"{sql} AND latitude BETWEEN ? AND ?", [*values, *band])
    return [row for row in rows if circle.holds(row["latitude"], row["longitude"])]
