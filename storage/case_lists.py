"""Finds cases for an expert to look through."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlite_utils import Database

from storage.activity import AREA

State = Literal["open", "asked", "sample", "undecided", "reviewed", "all"]
Rows = list[dict[str, Any]]
_REVIEWS = "reviews JOIN cases ON cases.id = case_id"
_UNDECIDED = "NOT EXISTS (SELECT 1 FROM findings WHERE findings.case_id = cases.id)"
# For each state: the tables, the condition and the order.
_LISTS: dict[State, tuple[str, str, str]] = {
    "open": (_REVIEWS, "done IS NULL AND NOT sampled", "doubt DESC, case_id DESC"),
    "asked": (_REVIEWS, "done IS NULL AND asked", "urgent DESC, queued"),
    "sample": (_REVIEWS, "done IS NULL AND sampled", "case_id DESC"),
    "undecided": ("cases", _UNDECIDED, "cases.id DESC"),
    "reviewed": (_REVIEWS, "done IS NOT NULL", "done DESC"),
    "all": ("cases", "1", "cases.id DESC"),
}
_CONDITIONS = {
    "label": (
        "cases.id IN (SELECT case_id FROM findings WHERE label = :label UNION ALL"
        f" SELECT id FROM cases WHERE verdict = 'unsure' AND label = :label AND {_UNDECIDED})"
    ),
    "area": f"field_id IN (SELECT id FROM fields WHERE {AREA} = :area)",
    "farmer_id": "farmer_id = :farmer_id",
    "since": "cases.created >= :since",
    "until": "cases.created < :until",
}


@dataclass(frozen=True)
class Selection:
    state: State = "all"
    label: str | None = None
    """A finding or, where there is none, the model's best guess."""
    area: str | None = None
    farmer_id: int | None = None
    since: float | None = None
    until: float | None = None


def matching(db: Database, selection: Selection, most: int) -> list[int]:
    """Open cases come by how much a verdict would teach, and questions by urgency."""
    tables, condition, order = _LISTS[selection.state]
    given = (sql for name, sql in _CONDITIONS.items() if getattr(selection, name) is not None)
    where = " AND ".join(["answered", condition, *given])
    sql = f"SELECT cases.id FROM {tables} WHERE {where} ORDER BY {order} LIMIT :most"
    return [row[0] for row in db.execute(sql, vars(selection) | {"most": most})]


def summaries(db: Database, case_ids: Sequence[int]) -> Rows:
    """What a list shows of each case, in the order given."""
    sql = """
        SELECT cases.id, cases.created, verdict, cases.label AS guess, findings.label, basis,
            farmer_id, farmers.name, channel, asked AND done IS NULL AS waiting, urgent, queued,
            json_extract(result, '$.creature.group') AS creature,
            stem, kind, (SELECT count(*) FROM scans WHERE case_id = cases.id) AS files
        FROM json_each(?) AS given CROSS JOIN cases ON cases.id = given.value
        JOIN farmers ON farmers.id = farmer_id LEFT JOIN reviews ON reviews.case_id = cases.id
        LEFT JOIN findings ON findings.case_id = cases.id AND main
        LEFT JOIN scans ON scans.id = (SELECT min(id) FROM scans WHERE case_id = cases.id)
        ORDER BY given.key
    """
    return list(db.query(sql, [json.dumps(case_ids)]))


def single_photos(db: Database, case_ids: Sequence[int]) -> Rows:
    """Those of the cases that are one photo, in the order given, with what the model saw."""
    sql = """
        SELECT scans.case_id, stem, model, result, ruled_out, asked OR EXISTS (
            SELECT 1 FROM case_messages WHERE case_id = scans.case_id AND kind = 'question'
        ) AS asked, (
            SELECT label FROM findings WHERE case_id = scans.case_id AND basis = 'expert'
        ) AS expert_label
        FROM json_each(?) AS given CROSS JOIN scans ON scans.case_id = given.value
        JOIN reviews ON reviews.case_id = scans.case_id
        WHERE kind = 'photo'
            AND (SELECT count(*) FROM scans AS kin WHERE kin.case_id = scans.case_id) = 1
        ORDER BY given.key
    """
    rows = db.query(sql, [json.dumps(case_ids)])
    return [row | {"result": json.loads(row["result"])} for row in rows]


def verdicts(db: Database, case_id: int) -> Rows:
    """Given and withdrawn, oldest first. 0.3.0 recorded no author."""
    sql = (
        "SELECT action, subject, author_id, created FROM events"
        " WHERE case_id = ? AND action IN ('review', 'unreview') ORDER BY id"
    )
    return list(db.query(sql, [case_id]))
