"""Counts in the field, and the question of how a problem went."""

from sqlite_utils import Database

from storage.migrations import migrations

_STATEMENTS = """
CREATE TABLE counts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    label TEXT NOT NULL,
    stage TEXT NOT NULL,
    measure TEXT NOT NULL,
    unit TEXT NOT NULL,
    threshold REAL NOT NULL,
    threshold_up_to REAL,
    source TEXT NOT NULL,
    out_of INTEGER,
    samples TEXT NOT NULL DEFAULT '[]',
    total INTEGER,
    figure REAL,
    decision TEXT,
    revision INTEGER NOT NULL DEFAULT 0,
    created REAL NOT NULL,
    finished REAL
);
CREATE INDEX counts_case ON counts (case_id);
CREATE TABLE follow_ups (
    case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
    label TEXT NOT NULL,
    asked REAL NOT NULL,
    outcome TEXT,
    answered REAL
);
ALTER TABLE farmers ADD COLUMN follow_ups INTEGER NOT NULL DEFAULT 1;
INSERT INTO state SELECT 'follow_ups_after_case', id FROM cases ORDER BY id DESC LIMIT 1
"""


@migrations()
def counts_and_follow_ups(db: Database) -> None:
    """The last statement spares the cases from before the upgrade a follow-up."""
    for statement in _STATEMENTS.split(";"):
        db.execute(statement)
