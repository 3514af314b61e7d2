"""Work that we have accepted. A job is stored before its sender is acknowledged."""

import time
from dataclasses import dataclass
from typing import Literal

from sqlite_utils import Database

from storage import database, farmers
from storage.farmers import Farmer

Task = Literal["scan", "boxes", "voice", "export", "table", "metrics", "overview"]


@dataclass(frozen=True)
class Job:
    id: int
    farmer_id: int
    case_id: int | None
    task: Task
    source: str
    """How the farmer's channel finds the file or, for a report, its number of days."""
    chat: str
    reply_to: str | None
    state: Literal["pending", "done", "failed"]
    error: str | None
    created: float


def add(
    db: Database,
    task: Task,
    farmer_id: int,
    chat: str,
    reply_to: str | None,
    case_id: int | None = None,
    source: str = "",
) -> int:
    return database.insert(
        db,
        "jobs",
        task=task,
        farmer_id=farmer_id,
        chat=chat,
        reply_to=reply_to,
        case_id=case_id,
        source=source,
        created=time.time(),
    )


def get(db: Database, job_id: int) -> Job | None:
    return next((Job(**row) for row in db.query("SELECT * FROM jobs WHERE id = ?", [job_id])), None)


def pending(db: Database, after: int = 0) -> list[Job]:
    rows = db.query("SELECT * FROM jobs WHERE state = 'pending' AND id > ? ORDER BY id", [after])
    return [Job(**row) for row in rows]


def pending_with_farmers(db: Database, after: int) -> list[tuple[Job, Farmer]]:
    return [(job, farmers.in_chat(db, job.farmer_id, job.chat)) for job in pending(db, after)]


def count_pending(db: Database) -> int:
    return int(db.execute("SELECT count(*) FROM jobs WHERE state = 'pending'").fetchone()[0])


def any_pending(db: Database, case_id: int) -> bool:
    sql = "SELECT 1 FROM jobs WHERE case_id = ? AND state = 'pending' AND task = 'scan'"
    return db.execute(sql, [case_id]).fetchone() is not None


def count_since(db: Database, farmer_id: int, since: float, task: Task | None = None) -> int:
    """Jobs that are dated after now, by a clock that was ahead, do not count."""
    sql = (
        "SELECT count(*) FROM jobs WHERE farmer_id = ? AND created BETWEEN ? AND ?"
        " AND task = coalesce(?, task)"
    )
    return int(db.execute(sql, [farmer_id, since, time.time(), task]).fetchone()[0])


def finish(db: Database, job_id: int, error: str | None = None) -> None:
    state = "failed" if error else "done"
    database.update(db, "jobs", job_id, state=state, error=error, source="")


def pending_ids(db: Database, farmer_id: int) -> list[int]:
    sql = "SELECT id FROM jobs INDEXED BY jobs_pending WHERE state = 'pending' AND farmer_id = ?"
    return [row["id"] for row in db.query(sql, [farmer_id])]
