"""A case becomes one log of events, of which the model's result is the first."""

import json
from typing import Any

from sqlite_utils import Database

from storage.migrations import migrations

_TABLES = """
CREATE TABLE staff (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    telegram TEXT UNIQUE,
    from_settings INTEGER NOT NULL DEFAULT 0,
    created REAL NOT NULL,
    removed REAL
);
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail TEXT NOT NULL,
    author_id INTEGER REFERENCES staff,
    created REAL NOT NULL
);
CREATE INDEX events_case ON events (case_id);
ALTER TABLE findings ADD COLUMN main INTEGER NOT NULL DEFAULT 1;
ALTER TABLE findings ADD COLUMN teaches_up_to INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cases ADD COLUMN farmer_agreed INTEGER;
ALTER TABLE reviews ADD COLUMN chat TEXT;
UPDATE reviews SET chat = (SELECT chat FROM cases WHERE id = case_id) WHERE asked;
UPDATE findings SET main = rowid =
    (SELECT min(rowid) FROM findings AS kin WHERE kin.case_id = findings.case_id);
UPDATE findings SET teaches_up_to = coalesce((
    SELECT max(scans.id) FROM scans JOIN feedback USING (case_id)
    WHERE case_id = findings.case_id AND scans.created <= feedback.created AND CASE basis
        WHEN 'expert' THEN action = 'review' WHEN 'check' THEN action = 'check'
        ELSE action IN ('confirm', 'correct', 'reject') END
), 0) WHERE basis != 'model';
UPDATE cases SET farmer_agreed = (
    SELECT action = 'confirm' FROM feedback WHERE case_id = cases.id
    AND (action = 'correct' OR action IN ('confirm', 'reject') AND subject = cases.label)
    ORDER BY id DESC LIMIT 1
)
"""
_MESSAGE_IDS = (
    ("cases", "reply_to"),
    ("jobs", "reply_to"),
    ("outbox", "reply_to"),
    ("outbox", "replaces"),
)


@migrations()
def case_events(db: Database) -> None:
    for statement in _TABLES.split(";"):
        db.execute(statement)
    for case in db.query("SELECT id, answer, answered FROM cases WHERE answer IS NOT NULL"):
        db.conn.executemany(
            "INSERT INTO events (case_id, action, subject, detail, created) VALUES (?, ?, ?, ?, ?)",
            [(case["id"], *event) for event in _log(db, case)],
        )
    db.execute("DROP TABLE feedback")
    db.execute("ALTER TABLE cases DROP COLUMN answer")


@migrations()
def message_ids_as_text(db: Database) -> None:
    # Column by column, since rebuilding a table would cascade its rows' deletion.
    for table, column in _MESSAGE_IDS:
        db.execute(f"ALTER TABLE {table} RENAME COLUMN {column} TO number")
        db.execute(f"ALTER TABLE {table} ADD COLUMN {column} TEXT")
        db.execute(f"UPDATE {table} SET {column} = number WHERE number IS NOT NULL")
        db.execute(f"ALTER TABLE {table} DROP COLUMN number")


def _log(db: Database, case: dict[str, Any]) -> list[tuple[str, str, str, float]]:
    """Each remark comes after a result that holds only the scans made by then."""

    def rows(sql: str, *values: object) -> list[Any]:
        return db.execute(sql, [case["id"], *values]).fetchall()

    answer = json.loads(case["answer"])
    scans = rows("SELECT id, stem, created FROM scans WHERE case_id = ? ORDER BY id")
    scans = [x for x in scans if x[2] <= case["answered"]] or scans
    said = rows(
        "SELECT action, subject, detail, created FROM feedback WHERE case_id = ? ORDER BY id"
    )
    checked = rows("SELECT label FROM findings WHERE case_id = ? AND basis = 'check'")
    last_check = next((x for x in reversed(said) if x[0] == "check"), None)
    log, shown = list[Any](), -1
    for remark in [*said, None]:
        seen = [x for x in scans if remark is None or x[2] <= remark[3]] or scans
        if len(seen) > shown:
            log.append(("result", "", _assessment(answer, seen), seen[-1][2] if seen else 0))
            shown = len(seen)
        if remark:
            log.append(remark)
        if remark is not None and remark == last_check and checked:
            log.append(("conclude", checked[0][0], "{}", remark[3]))
    return log


def _assessment(answer: dict[str, Any], scans: list[Any]) -> str:
    picture = answer["picture"] or {}
    kept = {name: answer[name] for name in ("opinion", "kind", "found")}
    kept |= {"scans": {x[0]: x[1] for x in scans}, "photos": len(scans)}
    if answer["kind"] == "clip":
        kept["film"] = {name: picture[name] for name in ("width", "height", "duration")}
    return json.dumps(kept)
