"""Small facts that the server keeps between runs."""

import json
import time
from typing import Any

from sqlite_utils import Database

_TELEGRAM_KEEPS_UPDATES = 2 * 24 * 3600


def get(db: Database, name: str) -> Any:
    row = db.execute("SELECT value FROM state WHERE name = ?", [name]).fetchone()
    return json.loads(row[0]) if row else None


def put(db: Database, name: str, value: object) -> None:
    db.execute("INSERT OR REPLACE INTO state VALUES (?, ?)", [name, json.dumps(value)])


def first_sight(db: Database, update_id: int) -> bool:
    """False for an update that was handled just before a crash and has come again."""
    now = time.time()
    inserted = db.execute("INSERT OR IGNORE INTO updates VALUES (?, ?)", [update_id, now]).rowcount
    # After a quiet week Telegram picks ids at random, so old ones must not count.
    db.execute("DELETE FROM updates WHERE received < ?", [now - _TELEGRAM_KEEPS_UPDATES])
    return inserted > 0
