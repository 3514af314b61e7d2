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

    @property
    def title(self) -> str:
        return self.name or f"Telegram account {self.telegram}"


def add(db: Database, name: str, role: Role) -> int:
    return database.insert(db, "staff", name=name, role=role, created=time.time())


def get(db: Database, staff_id: int) -> Member:
    (row,) = db.query("SELECT * FROM staff WHERE id = ?", [staff_id])
    return Member(**row)


def set_role(db: Database, staff_id: int, role: Role) -> None:
    database.update(db, "staff", staff_id, role=role)


def set_telegram(db: Database, staff_id: int, account: str) -> None:
    db.execute("UPDATE staff SET telegram = NULL WHERE telegram = ? AND removed", [account])
    database.update(db, "staff", staff_id, telegram=account)


def remove(db: Database, staff_id: int) -> None:
    database.update(db, "staff", staff_id, removed=time.time())
    _sign_out_removed(db)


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
    _sign_out_removed(db)


def carry_over(present: Database, restored: Database) -> None:
    """Into a restored backup, so that it brings back no removed person and no lost role."""
    rows = list(present.query("SELECT * FROM staff"))
    same = "WHERE id = :id AND created = :created"
    for sql in (
        f"UPDATE staff SET role = :role, removed = :removed, telegram = NULL {same}",
        f"UPDATE OR IGNORE staff SET telegram = :telegram {same}",
        "INSERT OR IGNORE INTO staff (id, name, role, telegram, from_settings, created, removed)"
        " VALUES (:id, :name, :role, :telegram, :from_settings, :created, :removed)",
    ):
        restored.conn.executemany(sql, rows)


def _sign_out_removed(db: Database) -> None:
    """For good, since the settings can bring an account back."""
    db.execute("DELETE FROM sign_ins WHERE staff_id IN (SELECT id FROM staff WHERE removed)")
