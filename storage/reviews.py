"""The queue of cases that wait for an expert's verdict."""

import time
from itertools import chain, zip_longest

from sqlite_utils import Database

SUGGESTION_DAYS = 30
"""A case that nobody asked about leaves a chat's queue after this long."""


def ask(db: Database, case_id: int, chat: str, urgent: bool) -> bool:
    """False if the farmer is waiting already."""
    cursor = db.execute(
        "INSERT INTO reviews (case_id, asked, chat, urgent, queued) VALUES (?, 1, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET asked = 1, chat = excluded.chat, urgent = excluded.urgent,"
        " queued = excluded.queued, done = NULL WHERE NOT asked OR done",
        [case_id, chat, urgent, time.time()],
    )
    return cursor.rowcount > 0


def asked_in(db: Database, case_id: int) -> str | None:
    """The chat in which the farmer last asked for an expert."""
    rows = db.execute("SELECT chat FROM reviews WHERE case_id = ?", [case_id])
    return next((row[0] for row in rows), None)


def answer_in(db: Database, case_id: int, chat: str) -> None:
    """If the farmer has asked, the answer now goes to this chat."""
    sql = "UPDATE reviews SET chat = ? WHERE case_id = ? AND chat IS NOT NULL"
    db.execute(sql, [chat, case_id])


def suggest(db: Database, case_id: int, doubt: float, sampled: bool = False) -> None:
    """`doubt`, from 0 to 1, is how much a verdict on this case would teach."""
    db.execute(
        "INSERT INTO reviews (case_id, doubt, sampled, queued) VALUES (?, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET doubt = max(doubt, excluded.doubt)",
        [case_id, doubt, sampled, time.time()],
    )


def is_asked(db: Database, case_id: int) -> bool:
    sql = "SELECT 1 FROM reviews WHERE case_id = ? AND asked AND done IS NULL"
    return db.execute(sql, [case_id]).fetchone() is not None


def is_sampled(db: Database, case_id: int) -> bool:
    sql = "SELECT 1 FROM reviews WHERE case_id = ? AND sampled"
    return db.execute(sql, [case_id]).fetchone() is not None


def waiting(db: Database) -> list[int]:
    """Farmers' questions, urgent first. Then the most doubtful cases and the sample, by turns."""

    def listed(where: str, order: str) -> list[int]:
        sql = f"SELECT case_id FROM reviews WHERE done IS NULL AND {where} ORDER BY {order}"
        return [row[0] for row in db.execute(sql)]

    fresh = f"NOT asked AND queued > {time.time() - SUGGESTION_DAYS * 86400}"
    turns = [
        listed(f"{fresh} AND NOT sampled AND doubt > 0", "doubt DESC, case_id"),
        listed(f"{fresh} AND sampled", "queued"),
    ]
    if db.execute(
        "SELECT sampled FROM reviews WHERE done IS NOT NULL ORDER BY done DESC LIMIT 1"
    ).fetchone() == (0,):
        turns.reverse()
    return [*listed("asked", "urgent DESC, queued"), *filter(None, chain(*zip_longest(*turns)))]


def rule_out(db: Database, case_id: int, label: str) -> None:
    """An expert took the case out of a group of look-alikes with this label."""
    sql = "UPDATE reviews SET ruled_out = trim(ruled_out || ' ' || ?) WHERE case_id = ?"
    db.execute(sql, [label, case_id])


def finish(db: Database, case_id: int) -> None:
    db.execute("UPDATE reviews SET done = ? WHERE case_id = ?", [time.time(), case_id])


def reopen(db: Database, case_id: int) -> None:
    db.execute("UPDATE reviews SET done = NULL WHERE case_id = ?", [case_id])
