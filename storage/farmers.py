import time
from dataclasses import dataclass, replace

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
    announcements: bool = True
    alerts_offered: bool = False


def find(db: Database, channel: str, account: str) -> Farmer | None:
    """The farmer whose account this is, or to whom it is joined, as they are seen from it."""
    sql = (
        "SELECT coalesce(farmer_id, id) FROM farmers LEFT JOIN joined_accounts ON account_id = id"
        " WHERE channel = ? AND account = ?"
    )
    row = db.execute(sql, [channel, account]).fetchone()
    return replace(get(db, row[0]), channel=channel, account=account) if row else None


def in_chat(db: Database, farmer_id: int, chat: str) -> Farmer:
    """With the channel and the account by which they are in this chat."""
    joined = (get(db, account_id) for account_id in account_ids(db, farmer_id)[1:])
    farmer, seen_as = get(db, farmer_id), next((x for x in joined if x.account == chat), None)
    return replace(farmer, channel=seen_as.channel, account=chat) if seen_as else farmer


def account_ids(db: Database, farmer_id: int) -> list[int]:
    """Their own id, then their joined accounts'. Each names a media folder of theirs."""
    sql = "SELECT account_id FROM joined_accounts WHERE farmer_id = ?"
    return [farmer_id, *(row[0] for row in db.execute(sql, [farmer_id]))]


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
    for account_id in account_ids(db, farmer_id):
        erasures.erase(db, "farmers", account_id)


def forgotten(db: Database) -> set[int]:
    sql = "SELECT id FROM erased WHERE table_name = 'farmers' EXCEPT SELECT id FROM farmers"
    return {row[0] for row in db.execute(sql)}


def set_reachable(db: Database, channel: str, account: str, reachable: bool) -> None:
    db.execute(
        "UPDATE farmers SET reachable = ? WHERE channel = ? AND account = ?",
        [reachable, channel, account],
    )
