from sqlite_utils import Database

from storage.migrations import migrations

_TABLES = """
CREATE TABLE joined_accounts (
    account_id INTEGER PRIMARY KEY REFERENCES farmers ON DELETE CASCADE,
    farmer_id INTEGER NOT NULL REFERENCES farmers ON DELETE CASCADE
);
CREATE INDEX joined_accounts_farmer ON joined_accounts (farmer_id);
CREATE TABLE link_codes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    farmer_id INTEGER NOT NULL UNIQUE REFERENCES farmers ON DELETE CASCADE,
    digest TEXT NOT NULL UNIQUE,
    created REAL NOT NULL
);
ALTER TABLE fields ADD COLUMN created REAL NOT NULL DEFAULT 0
"""


@migrations()
def joined_accounts(db: Database) -> None:
    for statement in _TABLES.split(";"):
        db.execute(statement)
