from sqlite_utils import Database

from storage.migrations import migrations

_STATEMENTS = (
    # Nothing personal: only enough to erase a row again in a restored backup or a kept copy.
    "CREATE TABLE erased (table_name TEXT, id INTEGER, created REAL,"
    " PRIMARY KEY (table_name, id, created))",
    "INSERT INTO erased SELECT 'farmers', id, joined FROM forgotten",
    "DROP TABLE forgotten",
    "CREATE TABLE erasures (id INTEGER PRIMARY KEY AUTOINCREMENT, stem TEXT,"
    " requested INTEGER NOT NULL DEFAULT 0)",
    # 0.3.0 may have left copies of those whom it forgot, and it kept the page's receipts.
    "INSERT INTO erasures (stem) SELECT NULL FROM erased LIMIT 1",
    "DELETE FROM outbox WHERE farmer_id IS NULL AND channel = 'web'",
    "CREATE TRIGGER erase_files_of_scan AFTER DELETE ON scans"
    " BEGIN INSERT INTO erasures (stem) VALUES (old.stem); END",
    # The receipt for /forget has no owner, and holds the last copy of the farmer's address.
    "CREATE TRIGGER erase_receipt AFTER DELETE ON outbox WHEN old.farmer_id IS NULL"
    " BEGIN INSERT INTO erasures (stem) VALUES (NULL); END",
)


@migrations()
def erasures(db: Database) -> None:
    for statement in _STATEMENTS:
        db.execute(statement)
