"""The choice of cases that the grid, the groups and a case's page share, in their addresses."""

from datetime import date, datetime, time
from typing import Annotated

from pydantic import BaseModel, Field
from sqlite_utils import Database
from yarl import URL

from bot.content.loader import content
from bot.content.names import OTHER, name_of
from bot.reports.geography.places import area_name
from inference.labels import HEALTHY, NOT_RICE
from storage import activity
from storage.case_lists import Selection, State

MOST_AREAS = 100
STATES: dict[State, str] = {
    "open": "To review",
    "asked": "Waiting for an answer",
    "sample": "Random sample",
    "undecided": "Undecided",
    "reviewed": "Reviewed",
    "all": "All",
}
Area = Annotated[str, Field(pattern=r"^-?[0-8]?[0-9]\.[0-9],-?1?[0-9]{1,2}\.[0-9]$")]
Day = Annotated[date, Field(ge=date(2000, 1, 1), lt=date(3000, 1, 1))]
Id = Annotated[int, Field(gt=0, lt=10**15)]
PageNumber = Annotated[int, Field(gt=0, lt=10**6)]


class Filters(BaseModel, frozen=True):
    state: State = "open"
    label: str | None = None
    area: Area | None = None
    farmer: Id | None = None
    since: Day | None = None
    until: Day | None = None
    page: PageNumber = 1

    @property
    def selection(self) -> Selection:
        since = datetime.combine(self.since, time.min).timestamp() if self.since else None
        until = datetime.combine(self.until, time.max).timestamp() if self.until else None
        return Selection(self.state, self.label, self.area, self.farmer, since, until)

    def url(self, path: str, **changes: object) -> URL:
        changed = self.model_copy(update=changes)
        return URL(f"/admin{path}").with_query(
            changed.model_dump(mode="json", exclude_defaults=True)
        )


def label_choices(*more: str) -> dict[str, str]:
    labels = sorted({*content().problems, *more} - {HEALTHY, NOT_RICE, OTHER}, key=name_of)
    return {label: name_of(label) for label in (HEALTHY, *labels, OTHER, NOT_RICE)}


def area_choices(db: Database, chosen: str | None = None) -> dict[str, str]:
    areas = {*activity.busiest_areas(db, MOST_AREAS), *([chosen] if chosen else [])}
    named = ((area, area_name(area)) for area in areas)
    return dict(sorted(named, key=lambda x: x[1].split(" of ", 1)[::-1]))  # By town.
