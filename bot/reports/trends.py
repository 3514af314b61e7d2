"""Which problems are rising among all farmers, and where."""

from dataclasses import dataclass
from typing import Any

from sqlite_utils import Database

from bot.content.names import NO_PROBLEM, OTHER
from storage import activity
from storage.tallies import Scope

FEWEST_FARMERS = 3
RISE = 1.5
"""A problem is rising if that many farmers have it, in this many times as many cases as before."""


@dataclass(frozen=True)
class Trend:
    label: str
    cases: int
    farmers: int
    confirmed: int
    earlier: int
    """Cases in the period before."""
    areas: list[dict[str, Any]]
    """Where it was found, commonest first."""

    @property
    def is_rising(self) -> bool:
        return self.farmers >= FEWEST_FARMERS and self.cases >= RISE * self.earlier


def trends(db: Database, scope: Scope) -> list[Trend]:
    """The rising problems, then the others, each commonest first."""
    earlier = {x["label"]: x["cases"] for x in activity.findings_by_label(db, scope.before())}
    areas = activity.findings_by_area(db, scope)
    found = (
        Trend(
            **row,
            earlier=earlier.get(row["label"], 0),
            areas=[area for area in areas if area["label"] == row["label"]],
        )
        for row in activity.findings_by_label(db, scope)
        if row["label"] not in (*NO_PROBLEM, OTHER)
    )
    return sorted(found, key=lambda trend: (not trend.is_rising, -trend.cases))
