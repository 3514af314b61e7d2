from sqlite_utils import Database

from storage.migrations import migrations

# AUTOINCREMENT keeps an erased row's id from being reused while a button still carries it.
# Times are seconds since 1970. Everything of a farmer's cascades from their row.
_FIRST_TABLES = """
CREATE TABLE farmers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    channel TEXT NOT NULL,
    account TEXT NOT NULL,
    name TEXT NOT NULL,
    language TEXT NOT NULL,
    language_chosen INTEGER NOT NULL DEFAULT 0,
    field_id INTEGER,
    digest INTEGER NOT NULL DEFAULT 1,
    alerts INTEGER NOT NULL DEFAULT 0,
    training INTEGER NOT NULL DEFAULT 1,
    reachable INTEGER NOT NULL DEFAULT 1,
    awaiting TEXT,
    awaiting_since REAL,
    created REAL NOT NULL,
    UNIQUE (channel, account)
);
CREATE TABLE fields (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    farmer_id INTEGER NOT NULL REFERENCES farmers ON DELETE CASCADE,
    name TEXT NOT NULL,
    latitude REAL,
    longitude REAL,
    planted TEXT
);
CREATE INDEX fields_farmer ON fields (farmer_id);
CREATE INDEX fields_latitude ON fields (latitude);
CREATE TABLE cases (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    farmer_id INTEGER NOT NULL REFERENCES farmers ON DELETE CASCADE,
    field_id INTEGER REFERENCES fields ON DELETE SET NULL,
    chat TEXT NOT NULL,
    reply_to INTEGER,
    album TEXT,
    open INTEGER NOT NULL DEFAULT 1,
    verdict TEXT,
    label TEXT,
    confidence REAL,
    model TEXT,
    answer TEXT,
    created REAL NOT NULL,
    last_arrival REAL NOT NULL,
    answered REAL
);
CREATE INDEX cases_farmer ON cases (farmer_id, created);
CREATE INDEX cases_field ON cases (field_id);
CREATE INDEX cases_created ON cases (created);
CREATE INDEX cases_open ON cases (farmer_id) WHERE open;
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    farmer_id INTEGER NOT NULL REFERENCES farmers ON DELETE CASCADE,
    case_id INTEGER REFERENCES cases ON DELETE SET NULL,
    task TEXT NOT NULL,
    source TEXT NOT NULL,
    chat TEXT NOT NULL,
    reply_to INTEGER,
    state TEXT NOT NULL DEFAULT 'pending',
    error TEXT,
    created REAL NOT NULL
);
CREATE INDEX jobs_farmer ON jobs (farmer_id, created);
CREATE INDEX jobs_case ON jobs (case_id);
CREATE INDEX jobs_pending ON jobs (id) WHERE state = 'pending';
CREATE TABLE scans (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    job_id INTEGER NOT NULL UNIQUE,
    case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    stem TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    model TEXT NOT NULL,
    result TEXT NOT NULL,
    created REAL NOT NULL
);
CREATE INDEX scans_case ON scans (case_id);
CREATE TABLE lesions (
    scan_id INTEGER NOT NULL REFERENCES scans ON DELETE CASCADE,
    id INTEGER NOT NULL,
    label TEXT NOT NULL,
    score REAL NOT NULL,
    boxes TEXT NOT NULL,
    PRIMARY KEY (scan_id, id)
);
CREATE TABLE feedback (
    id INTEGER PRIMARY KEY,
    case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail TEXT NOT NULL,
    created REAL NOT NULL
);
CREATE INDEX feedback_case ON feedback (case_id);
CREATE TABLE findings (
    case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    label TEXT NOT NULL,
    basis TEXT NOT NULL,
    PRIMARY KEY (case_id, label)
);
CREATE TABLE reviews (
    case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
    asked INTEGER NOT NULL DEFAULT 0,
    urgent INTEGER NOT NULL DEFAULT 0,
    sampled INTEGER NOT NULL DEFAULT 0,
    doubt REAL NOT NULL DEFAULT 0,
    queued REAL NOT NULL,
    done REAL
);
CREATE INDEX reviews_waiting ON reviews (queued) WHERE done IS NULL;
CREATE TABLE imports (
    digest TEXT PRIMARY KEY,
    label TEXT NOT NULL,
    boxes TEXT NOT NULL,
    created REAL NOT NULL
);
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    farmer_id INTEGER REFERENCES farmers ON DELETE CASCADE,
    case_id INTEGER REFERENCES cases ON DELETE CASCADE,
    channel TEXT NOT NULL,
    chat TEXT NOT NULL,
    reply_to INTEGER,
    replaces INTEGER,
    message TEXT NOT NULL
);
CREATE INDEX outbox_farmer ON outbox (farmer_id);
CREATE INDEX outbox_case ON outbox (case_id);
CREATE INDEX outbox_channel ON outbox (channel, id);
CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    label TEXT NOT NULL,
    latitude REAL NOT NULL,
    longitude REAL NOT NULL,
    state TEXT NOT NULL DEFAULT 'proposed',
    created REAL NOT NULL
);
CREATE TABLE updates (id INTEGER PRIMARY KEY, received REAL NOT NULL);
CREATE INDEX updates_received ON updates (received);
CREATE TABLE state (name TEXT PRIMARY KEY, value TEXT NOT NULL)
"""


@migrations()
def first_tables(db: Database) -> None:
    for statement in _FIRST_TABLES.split(";"):
        db.execute(statement)
