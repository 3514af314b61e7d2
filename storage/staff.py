"""The people who review cases or run the bot. A removed one's row stays, to name their verdicts."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from sqlite_utils import Database

from storage import database

Role = Literal["expert", "admin"]


@dataclass(frozen=True)
class Member:
    id: int
    name: str
    role: Role
    telegram: str | None
    """Their account, if they also work from a chat."""
    from_settings: bool
    created: float
    removed: float | None


def add(db: Database, name: str, role: Role) -> int:
    return database.insert(db, "staff", name=name, role=role, created=time.time())


def active(db: Database) -> list[Member]:
    rows = db.query("SELECT * FROM staff WHERE removed IS NULL ORDER BY id")
    return [Member(**row) for row in rows]


def follow_settings(db: Database, accounts: Collection[int]) -> None:
    """Make admins of exactly these Telegram accounts, beside the people added by name."""
    now = time.time()
    db.execute("UPDATE staff SET removed = ? WHERE from_settings AND removed IS NULL", [now])
    for account in sorted(accounts):
        db.execute(
            "INSERT INTO staff (name, role, telegram, from_settings, created)"
            " VALUES ('', 'admin', ?, 1, ?)"
            " ON CONFLICT DO UPDATE SET role = 'admin', from_settings = 1, removed = NULL",
            [str(account), now],
        )
