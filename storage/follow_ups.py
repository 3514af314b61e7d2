"""Whether a problem got better. Each case is asked about once at most."""

import time
from dataclasses import dataclass
from typing import Literal

from sqlite_utils import Database

from storage import database, state
from storage.counts import happened_in
from storage.tallies import Scope

Outcome = Literal["better", "same", "worse"]


@dataclass(frozen=True)
class FollowUp:
    case_id: int
    label: str
    asked: float
    outcome: Outcome | None
    answered: float | None


@dataclass(frozen=True)
class Unasked:
    case_id: int
    farmer_id: int
    label: str
    last_look: float
    """When the case was answered or, if later, counted."""


def add(db: Database, case_id: int, label: str) -> None:
    database.insert(db, "follow_ups", case_id=case_id, label=label, asked=time.time())


def get(db: Database, case_id: int) -> FollowUp | None:
    rows = db.query("SELECT * FROM follow_ups WHERE case_id = ?", [case_id])
    return next((FollowUp(**row) for row in rows), None)


def answer(db: Database, case_id: int, label: str, outcome: str) -> None:
    """A later answer takes the place of an earlier one."""
    db.execute(
        "INSERT INTO follow_ups VALUES (:case, :label, :now, :outcome, :now) ON CONFLICT (case_id)"
        " DO UPDATE SET label = :label, outcome = :outcome, answered = :now",
        {"case": case_id, "label": label, "outcome": outcome, "now": time.time()},
    )


def answered(db: Database, scope: Scope) -> list[FollowUp]:
    """Those answered in the period whose case still has their label, oldest first."""
    where, values = happened_in(scope, "follow_ups.answered")
    rows = db.query(
        "SELECT follow_ups.* FROM follow_ups CROSS JOIN findings USING (case_id, label)"
        f" CROSS JOIN cases ON cases.id = case_id WHERE {where} ORDER BY follow_ups.answered",
        values,
    )
    return [FollowUp(**row) for row in rows]


def unasked(db: Database, since: float, quiet_since: float, without_chat: str) -> list[Unasked]:
    """The newest case of each field's main finding, among those made since then.

    It leaves out farmers who want no follow-up, those who have had one since `quiet_since`,
    and the channel that has no chat.
    """
    rows = db.query(
        """
        SELECT newest.*, max(answered, coalesce(
            (SELECT max(finished) FROM counts WHERE case_id = cases.id), 0)) AS last_look
        FROM (
            SELECT max(id) AS case_id, farmer_id, findings.label
            FROM cases JOIN findings ON case_id = id WHERE main AND created >= :since
            GROUP BY farmer_id, field_id, findings.label
        ) AS newest
        JOIN cases ON cases.id = case_id JOIN farmers ON farmers.id = cases.farmer_id
        WHERE farmers.follow_ups AND reachable AND channel != :channel AND case_id > :after
        AND case_id NOT IN (SELECT case_id FROM follow_ups)
        AND farmers.id NOT IN
            (SELECT farmer_id FROM follow_ups JOIN cases ON id = case_id WHERE asked >= :quiet)
        ORDER BY case_id
        """,
        {
            "channel": without_chat,
            "since": since,
            "quiet": quiet_since,
            "after": state.get(db, "follow_ups_after_case") or 0,
        },
    )
    return [Unasked(**row) for row in rows]
