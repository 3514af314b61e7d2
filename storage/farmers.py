import time
from dataclasses import dataclass

from sqlite_utils import Database

from storage import database, erasures


@dataclass(frozen=True)
class Farmer:
    id: int
    channel: str
    account: str
    """Also the address of their private chat."""
    name: str
    language: str
    language_chosen: bool
    field_id: int | None
    digest: bool
    alerts: bool
    training: bool
    reachable: bool
    awaiting: str | None
    """What we asked them to send next."""
    awaiting_since: float | None
    created: float
    follow_ups: bool = True


def find(db: Database, channel: str, account: str) -> Farmer | None:
    rows = db.query("SELECT * FROM farmers WHERE channel = ? AND account = ?", [channel, account])
    return next((Farmer(**row) for row in rows), None)


def get(db: Database, farmer_id: int) -> Farmer:
    (row,) = db.query("SELECT * FROM farmers WHERE id = ?", [farmer_id])
    return Farmer(**row)


def add(db: Database, channel: str, account: str, name: str, language: str) -> Farmer:
    row = {"channel": channel, "account": account, "name": name, "language": language}
    return get(db, database.insert(db, "farmers", **row, created=time.time()))


def update(db: Database, farmer_id: int, **changes: object) -> Farmer:
    database.update(db, "farmers", farmer_id, **changes)
    return get(db, farmer_id)


def erase(db: Database, farmer_id: int) -> None:
    erasures.erase(db, "farmers", farmer_id)


def forgotten(db: Database) -> set[int]:
    sql = "SELECT id FROM erased WHERE table_name = 'farmers' EXCEPT SELECT id FROM farmers"
    return {row[0] for row in db.execute(sql)}


def set_reachable(db: Database, channel: str, account: str, reachable: bool) -> None:
    db.execute(
        "UPDATE farmers SET reachable = ? WHERE channel = ? AND account = ?",
        [reachable, channel, account],
    )
