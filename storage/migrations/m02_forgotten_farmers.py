from sqlite_utils import Database

from storage.migrations import migrations


@migrations()
def forgotten_farmers(db: Database) -> None:
    """Nothing personal: only enough to erase someone again in a restored backup."""
    db.execute("CREATE TABLE forgotten (id INTEGER, joined REAL, PRIMARY KEY (id, joined))")
    # Until now, an id that had been given out and had no row meant the same.
    db.execute(
        "WITH RECURSIVE given (id) AS (SELECT seq FROM sqlite_sequence WHERE name = 'farmers'"
        " UNION ALL SELECT id - 1 FROM given WHERE id > 1)"
        " INSERT INTO forgotten SELECT id, 0 FROM given WHERE id NOT IN (SELECT id FROM farmers)"
    )
