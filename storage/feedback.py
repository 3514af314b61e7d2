"""What people said about a case, in order, and the findings that follow from it."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from sqlite_utils import Database

from storage import database

Action = Literal["confirm", "correct", "reject", "check", "review", "note"]
Basis = Literal["model", "check", "farmer", "expert"]


@dataclass(frozen=True)
class Feedback:
    action: Action
    subject: str = ""
    """A label; for `check`, the check's name."""
    detail: str = ""
    """For `check`, the answer; for `note`, the text."""


def add(db: Database, case_id: int, feedback: Feedback) -> None:
    database.insert(db, "feedback", case_id=case_id, **vars(feedback), created=time.time())


def of_case(db: Database, case_id: int) -> list[Feedback]:
    sql = "SELECT action, subject, detail FROM feedback WHERE case_id = ? ORDER BY id"
    return [Feedback(**row) for row in db.query(sql, [case_id])]


def set_findings(db: Database, case_id: int, findings: Mapping[str, Basis]) -> None:
    db.execute("DELETE FROM findings WHERE case_id = ?", [case_id])
    for label, basis in findings.items():
        database.insert(db, "findings", case_id=case_id, label=label, basis=basis)
