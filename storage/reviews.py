"""The queue of cases that wait for an admin's verdict."""

import time

from sqlite_utils import Database


def ask(db: Database, case_id: int, urgent: bool) -> bool:
    """False if the farmer has asked already."""
    cursor = db.execute(
        "INSERT OR IGNORE INTO reviews (case_id, reason, urgent, queued) VALUES (?, 'asked', ?, ?)",
        [case_id, urgent, time.time()],
    )
    return cursor.rowcount > 0


def is_waiting(db: Database, case_id: int) -> bool:
    sql = "SELECT 1 FROM reviews WHERE case_id = ? AND done IS NULL"
    return db.execute(sql, [case_id]).fetchone() is not None


def waiting(db: Database) -> list[int]:
    sql = "SELECT case_id FROM reviews WHERE done IS NULL ORDER BY urgent DESC, queued"
    return [row["case_id"] for row in db.query(sql)]


def finish(db: Database, case_id: int) -> None:
    db.execute("UPDATE reviews SET done = ? WHERE case_id = ?", [time.time(), case_id])
