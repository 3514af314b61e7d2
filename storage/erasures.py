"""Deleting for good. A row goes at once, and an erasure stays due until its traces have gone too.

Deleting a scan, however it comes about, makes the erasure of its files due.
"""

from collections.abc import Iterable
from typing import NamedTuple

from sqlite_utils import Database

_PERSONAL = ("farmers", "fields", "cases", "scans")


class ErasedRow(NamedTuple):
    table: str
    id: int
    created: float
    """Tells the row from one with the same id in another deployment's database."""


class Erasure(NamedTuple):
    id: int
    stem: str | None
    """The files to delete, if there are any."""
    requested: bool
    """A farmer asked for it, so it outweighs keeping a copy that cannot be read."""


def erase(db: Database, table: str, row_id: int) -> None:
    """Deletes a row so that no restore brings it back. Its table needs `id` and `created`."""
    rows = db.execute(f"SELECT ?, id, created FROM {table} WHERE id = ?", [table, row_id])
    erase_again(db, map(ErasedRow._make, rows.fetchall()))
    if table in _PERSONAL:
        db.execute("INSERT INTO erasures (requested) VALUES (1)")


def erased_rows(db: Database) -> list[ErasedRow]:
    return list(map(ErasedRow._make, db.execute("SELECT table_name, id, created FROM erased")))


def erase_again(db: Database, rows: Iterable[ErasedRow]) -> None:
    """Repeats deletions in a database that is older than they are."""
    tables, deleted = db.table_names(), 0
    for row in rows:
        db.execute("INSERT OR IGNORE INTO erased VALUES (?, ?, ?)", row)
        if row.table in tables:
            sql = f"DELETE FROM {row.table} WHERE id = ? AND created = ?"
            deleted += db.execute(sql, [row.id, row.created]).rowcount
    if deleted:
        add(db)


def add(db: Database, stem: str | None = None) -> None:
    db.execute("INSERT INTO erasures (stem) VALUES (?)", [stem])


def due(db: Database) -> list[Erasure]:
    return list(map(Erasure._make, db.execute("SELECT id, stem, requested FROM erasures")))


def finish(db: Database, done: Iterable[Erasure]) -> None:
    db.conn.executemany("DELETE FROM erasures WHERE id = ?", [(x.id,) for x in done])
