from sqlite_utils import Database

from storage.migrations import migrations


@migrations()
def receipts(db: Database) -> None:
    db.execute(
        "CREATE TABLE receipts (farmer_id INTEGER NOT NULL REFERENCES farmers ON DELETE CASCADE,"
        " key TEXT NOT NULL, created REAL NOT NULL, PRIMARY KEY (farmer_id, key))"
    )
    db.execute("CREATE INDEX receipts_created ON receipts (created)")
