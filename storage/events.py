"""What happened to a case, in order, and the findings that follow from it."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from sqlite_utils import Database

from storage import database

Basis = Literal["model", "check", "farmer", "expert"]


@dataclass(frozen=True)
class Event:
    """`bot/cases/state.py` gives each action its meaning."""

    action: str
    subject: str = ""
    detail: str = ""
    author_id: int | None = None
    """The member of staff, for what an expert did."""


@dataclass(frozen=True)
class Finding:
    label: str
    basis: Basis
    main: bool
    teaches_up_to: int
    """The id of the last scan that may be trained on with this label, or 0 for none."""


def add(db: Database, case_id: int, event: Event) -> None:
    database.insert(db, "events", case_id=case_id, **vars(event), created=time.time())


def of_case(db: Database, case_id: int) -> list[Event]:
    sql = "SELECT action, subject, detail, author_id FROM events WHERE case_id = ? ORDER BY id"
    return [Event(*row) for row in db.execute(sql, [case_id])]


def set_findings(db: Database, case_id: int, findings: Iterable[Finding]) -> None:
    db.execute("DELETE FROM findings WHERE case_id = ?", [case_id])
    for finding in findings:
        database.insert(db, "findings", case_id=case_id, **vars(finding))
