"""Counts in the field. Each keeps the label and the threshold that it was made against."""

import json
import time
from dataclasses import dataclass, replace

from sqlite_utils import Database

from storage import database
from storage.tallies import Scope


@dataclass(frozen=True)
class Count:
    id: int
    case_id: int
    farmer_id: int
    field_id: int | None
    label: str
    stage: str
    measure: str
    unit: str
    threshold: float
    threshold_up_to: float | None
    source: str
    out_of: int | None
    """The stems or leaves of a usual hill, for a percentage."""
    samples: tuple[int, ...]
    """One number for each hill or place so far."""
    total: int | None
    """Given in place of the samples."""
    figure: float | None
    decision: str | None
    revision: int
    """A button carries this, so that a double tap counts once."""
    created: float
    finished: float | None

    @property
    def is_over(self) -> bool:
        return self.figure is not None and self.figure >= self.threshold


def add(db: Database, case_id: int, **columns: object) -> Count:
    """It takes the place of any count that the case has left unfinished."""
    db.execute("DELETE FROM counts WHERE case_id = ? AND finished IS NULL", [case_id])
    added = get(db, database.insert(db, "counts", case_id=case_id, created=time.time(), **columns))
    assert added
    return added


def get(db: Database, count_id: int) -> Count | None:
    return next(iter(_select(db, "counts.id = :id", {"id": count_id})), None)


def latest(db: Database, case_id: int, label: str) -> Count | None:
    where = "case_id = :case AND counts.label = :label"
    return next(reversed(_select(db, where, {"case": case_id, "label": label})), None)


def finished(db: Database, case_id: int) -> list[Count]:
    return _select(db, "case_id = :case AND finished IS NOT NULL", {"case": case_id})


def save(db: Database, count: Count) -> None:
    changing = ("out_of", "total", "figure", "decision", "revision", "finished")
    columns = {name: getattr(count, name) for name in changing}
    database.update(db, "counts", count.id, samples=json.dumps(count.samples), **columns)


def standing(db: Database, scope: Scope) -> list[Count]:
    """Those finished in the period whose case still has their label, oldest first."""
    where, values = happened_in(scope, "finished")
    label_stands = (
        "EXISTS (SELECT 1 FROM findings WHERE case_id = cases.id AND label = counts.label)"
    )
    return _select(db, f"{where} AND {label_stands}", values)


def over_threshold(db: Database, scope: Scope) -> list[Count]:
    """The last count of each field's problem, where that reached its threshold. Newest first."""
    last = {(x.farmer_id, x.field_id, x.label): x for x in standing(db, scope)}
    return sorted((x for x in last.values() if x.is_over), key=lambda x: -x.id)


def happened_in(scope: Scope, time_column: str) -> tuple[str, dict[str, object]]:
    """The scope's condition, for what can happen to a case long after it was made."""
    where, values = replace(scope, since=0).where()
    return f"{where} AND {time_column} BETWEEN :start AND :until", values | {"start": scope.since}


def _select(db: Database, where: str, values: dict[str, object]) -> list[Count]:
    rows = db.query(
        "SELECT counts.*, farmer_id, field_id FROM counts CROSS JOIN cases ON cases.id = case_id"
        f" WHERE {where} ORDER BY counts.id",
        values,
    )
    return [Count(samples=tuple(json.loads(row.pop("samples"))), **row) for row in rows]
