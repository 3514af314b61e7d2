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
    """Up to this many scans in all: copies of the first case, spread over a season."""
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
    statements = (
        "OR IGNORE INTO farmers (id, channel, account, name, language, created)"
        f" SELECT {farmer}, 'telegram', {farmer}, 'A', 'en', 0 FROM n",
        "INTO cases (id, farmer_id, chat, open, verdict, label, confidence, model, answer, created,"
        f" last_arrival, answered) SELECT i, {farmer}, {farmer}, 0, verdict, label, confidence,"
        f" model, answer, {when}, {when}, {when} FROM n, cases WHERE id = 1",
        "INTO jobs (id, farmer_id, case_id, task, source, chat, state, created)"
        f" SELECT i, {farmer}, i, 'scan', '', {farmer}, 'done', {when} FROM n",
        "INTO scans (job_id, case_id, stem, kind, model, result, created)"
        f" SELECT i, i, i, kind, model, result, {when} FROM n, scans WHERE id = 1",
        "INTO findings SELECT i, 'hispa', 'farmer' FROM n",
        "INTO feedback (case_id, action, subject, detail, created)"
        f" SELECT i, 'confirm', 'hispa', '', {when} FROM n",
    )
    db.execute("PRAGMA cache_size = -1000000")
    with transaction(db):
        for statement in statements:
            db.execute(f"{numbers} INSERT {statement}", given)
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
