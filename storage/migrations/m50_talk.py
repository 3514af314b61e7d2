from sqlite_utils import Database

from storage.migrations import migrations

_STATEMENTS = (
    """
    CREATE TABLE case_messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        farmer_id INTEGER NOT NULL REFERENCES farmers ON DELETE CASCADE,
        case_id INTEGER REFERENCES cases ON DELETE CASCADE,
        kind TEXT NOT NULL,
        text TEXT NOT NULL,
        author_id INTEGER REFERENCES staff,
        job_id INTEGER,
        stem TEXT,
        seconds REAL NOT NULL DEFAULT 0,
        created REAL NOT NULL
    )
    """,
    "CREATE INDEX case_messages_farmer ON case_messages (farmer_id, created)",
    "CREATE INDEX case_messages_case ON case_messages (case_id)",
    "CREATE INDEX case_messages_job ON case_messages (job_id)",
    "CREATE INDEX case_messages_questions ON case_messages (created) WHERE kind = 'question'",
    "CREATE TRIGGER erase_voice_note AFTER DELETE ON case_messages WHEN old.stem IS NOT NULL"
    " BEGIN INSERT INTO erasures (stem) VALUES (old.stem); END",
    "CREATE TABLE chat_posts (chat TEXT NOT NULL, message_id TEXT NOT NULL,"
    " case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE, PRIMARY KEY (chat, message_id))",
    "CREATE INDEX chat_posts_case ON chat_posts (case_id)",
    """
    CREATE TABLE broadcasts (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        text TEXT NOT NULL,
        author_id INTEGER REFERENCES staff,
        warns_of TEXT,
        label TEXT,
        latitude REAL,
        longitude REAL,
        kilometres REAL,
        readers INTEGER NOT NULL DEFAULT 0,
        created REAL NOT NULL,
        sent REAL
    )
    """,
    "CREATE TABLE broadcast_queue (broadcast_id INTEGER NOT NULL REFERENCES broadcasts,"
    " farmer_id INTEGER NOT NULL REFERENCES farmers ON DELETE CASCADE,"
    " PRIMARY KEY (farmer_id, broadcast_id))",
    "ALTER TABLE farmers ADD COLUMN announcements INTEGER NOT NULL DEFAULT 1",
    "ALTER TABLE farmers ADD COLUMN alerts_offered INTEGER NOT NULL DEFAULT 0",
)


@migrations()
def talk(db: Database) -> None:
    for statement in _STATEMENTS:
        db.execute(statement)
