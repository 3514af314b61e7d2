from sqlite_utils import Database

from storage.migrations import migrations


@migrations()
def sign_ins(db: Database) -> None:
    db.execute(
        "CREATE TABLE sign_ins (digest TEXT PRIMARY KEY, kind TEXT NOT NULL,"
        " staff_id INTEGER NOT NULL REFERENCES staff, expires REAL NOT NULL)"
    )
