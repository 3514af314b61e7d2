"""Fills a database with other farmers' scans."""

import time
from contextlib import closing
from pathlib import Path

from sqlite_utils import Database

from storage.database import connect, transaction

SCANS_EACH = 50
DAYS = 120


def crowd(database: Path, scans: int) -> None:
    with closing(connect(database)) as db:
        _fill(db, scans)


def _fill(db: Database, scans: int) -> None:
    """Up to this many scans in all: confirmed copies of the first case, spread over a season."""
    given = {
        "first": db.execute("SELECT max(id) + 1 FROM cases").fetchone()[0],
        "last": scans,
        "farmers": scans // SCANS_EACH,
        "now": time.time(),
    }
    numbers = (
        "WITH RECURSIVE n (i) AS (SELECT :first UNION ALL SELECT i + 1 FROM n WHERE i < :last)"
    )
    farmer, when = "2 + i % :farmers", f":now - {DAYS * 86400}.0 * (:last - i) / :last"
    whose = {"id": "i", "farmer_id": farmer, "chat": farmer, "created": when}
    of_case = {"id": "NULL", "case_id": "i", "created": when}
    statements = (
        "OR IGNORE " + _copies(db, "farmers", "id", id=farmer, account=farmer),
        _copies(db, "cases", "id", **whose, last_arrival=when, answered=when),
        _copies(db, "jobs", "case_id", **whose, case_id="i"),
        _copies(db, "scans", "case_id", **of_case, job_id="i", stem="i"),
        _copies(db, "events", "case_id", **of_case),
        "INTO findings (case_id, label, basis) SELECT i, 'hispa', 'farmer' FROM n",
    )
    db.execute("PRAGMA cache_size = -1000000")
    with transaction(db):
        for statement in statements:
            db.execute(f"{numbers} INSERT {statement}", given)
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _copies(db: Database, table: str, key: str, **changed: str) -> str:
    """SQL that copies the rows whose `key` is 1 once for each `i`, whatever their columns."""
    values = ", ".join(changed.get(column.name, column.name) for column in db[table].columns)
    return f"INTO {table} SELECT {values} FROM n, {table} WHERE {key} = 1"
