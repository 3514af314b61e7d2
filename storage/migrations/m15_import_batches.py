from sqlite_utils import Database

from storage.migrations import migrations


@migrations()
def import_batches(db: Database) -> None:
    """Each import keeps its own rows, so that undoing it uncovers what it replaced."""
    db.execute(
        "CREATE TABLE import_batches"
        " (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, created REAL NOT NULL)"
    )
    db.execute(
        """
        CREATE TABLE imported_photos (
            digest TEXT NOT NULL,
            batch_id INTEGER NOT NULL REFERENCES import_batches ON DELETE CASCADE,
            label TEXT NOT NULL,
            boxes TEXT NOT NULL,
            PRIMARY KEY (digest, batch_id)
        )
        """
    )
    db.execute("CREATE INDEX imported_photos_by_batch ON imported_photos (batch_id)")
    db.execute(
        "INSERT INTO import_batches SELECT 1, 'Earlier imports', created FROM imports"
        " ORDER BY created DESC LIMIT 1"
    )
    db.execute(
        "INSERT INTO imported_photos SELECT digest, 1, label, boxes FROM imports ORDER BY created"
    )
    db.execute("DROP TABLE imports")
    # A photo has its newest label, and the newest boxes that came with that label.
    db.execute(
        """
        CREATE VIEW imports AS
        SELECT digest, label, created, photo.rowid AS position, coalesce((
            SELECT boxes FROM imported_photos
            WHERE digest = photo.digest AND label = photo.label AND boxes != '[]'
            ORDER BY batch_id DESC LIMIT 1
        ), '[]') AS boxes
        FROM imported_photos AS photo JOIN import_batches ON import_batches.id = batch_id
        WHERE batch_id = (SELECT max(batch_id) FROM imported_photos WHERE digest = photo.digest)
        """
    )
