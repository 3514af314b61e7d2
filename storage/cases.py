"""A case is one question and its one answer: a photo, an album, a clip or a description."""

import time
from dataclasses import dataclass

from sqlite_utils import Database

from storage import database


@dataclass(frozen=True)
class Case:
    id: int
    farmer_id: int
    field_id: int | None
    chat: str
    reply_to: str | None
    album: str | None
    open: bool
    """An answer is owed."""
    verdict: str | None
    label: str | None
    confidence: float | None
    model: str | None
    created: float
    last_arrival: float
    answered: float | None
    farmer_agreed: bool | None


def add(
    db: Database,
    farmer_id: int,
    field_id: int | None,
    chat: str,
    reply_to: str | None,
    album: str | None,
) -> int:
    now = time.time()
    return database.insert(
        db,
        "cases",
        farmer_id=farmer_id,
        field_id=field_id,
        chat=chat,
        reply_to=reply_to,
        album=album,
        created=now,
        last_arrival=now,
    )


def get(db: Database, case_id: int | None) -> Case | None:
    rows = db.query("SELECT * FROM cases WHERE id = ?", [case_id])
    return next((Case(**row) for row in rows), None)


def update(db: Database, case_id: int, **changes: object) -> None:
    database.update(db, "cases", case_id, **changes)


def remove(db: Database, case_id: int) -> None:
    db.execute("DELETE FROM cases WHERE id = ?", [case_id])


def open_album(db: Database, farmer_id: int, chat: str, album: str) -> int | None:
    sql = "SELECT id FROM cases WHERE open AND farmer_id = ? AND chat = ? AND album = ?"
    return next((row["id"] for row in db.query(sql, [farmer_id, chat, album])), None)


def scanned_but_open(db: Database, farmer_id: int | None) -> list[int]:
    """One farmer's, or everybody's."""
    sql = (
        "SELECT id FROM cases INDEXED BY cases_open WHERE open"
        " AND farmer_id = coalesce(?, farmer_id) AND NOT EXISTS"
        " (SELECT 1 FROM jobs WHERE case_id = cases.id AND state = 'pending' AND task = 'scan')"
    )
    return [row["id"] for row in db.query(sql, [farmer_id])]


def latest(
    db: Database, farmer_id: int, skip: int = 0, most: int = -1, chat: str | None = None
) -> list[Case]:
    """From one chat, or from all."""
    rows = db.query(
        "SELECT * FROM cases WHERE farmer_id = ? AND answered AND chat = coalesce(?, chat)"
        " ORDER BY created DESC LIMIT ? OFFSET ?",
        [farmer_id, chat, most, skip],
    )
    return [Case(**row) for row in rows]
