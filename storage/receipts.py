"""The idempotency keys of what browsers have sent, so that a repeat is not acted on again."""

import time

from sqlite_utils import Database

from storage import database

KEPT_SECONDS = 60 * 86400
"""A phone may be weeks without a signal before it tries again."""


def exists(db: Database, farmer_id: int, key: str) -> bool:
    sql = "SELECT 1 FROM receipts WHERE farmer_id = ? AND key = ?"
    return db.execute(sql, [farmer_id, key]).fetchone() is not None


def add(db: Database, farmer_id: int, key: str) -> None:
    now = time.time()
    database.insert(db, "receipts", farmer_id=farmer_id, key=key, created=now)
    db.execute("DELETE FROM receipts WHERE created < ?", [now - KEPT_SECONDS])
