"""Messages on their way out. Each is stored in the transaction of the change it reports."""

from dataclasses import dataclass

from sqlite_utils import Database

from storage import database


@dataclass(frozen=True)
class Envelope:
    channel: str
    chat: str
    farmer_id: int | None = None
    reply_to: str | None = None
    replaces: str | None = None
    case_id: int | None = None
    """The case that the message shows. Erasing it withdraws the message."""


@dataclass(frozen=True)
class OutboxEntry:
    id: int
    envelope: Envelope
    message: str


def add(db: Database, envelope: Envelope, message: str) -> None:
    database.insert(db, "outbox", **vars(envelope), message=message)


def get(db: Database, entry_id: int) -> OutboxEntry | None:
    return next(iter(_select(db, "id = ?", entry_id)), None)


def of_channel(db: Database, channel: str, after: int) -> list[OutboxEntry]:
    return _select(db, "channel = ? AND id > ?", channel, after)


def count(db: Database, channel: str) -> int:
    return int(db.execute("SELECT count(*) FROM outbox WHERE channel = ?", [channel]).fetchone()[0])


def of_farmer(db: Database, farmer_id: int, after: int = 0) -> list[OutboxEntry]:
    return _select(db, "farmer_id = ? AND id > ?", farmer_id, after)


def remove(db: Database, entry_id: int) -> None:
    db.execute("DELETE FROM outbox WHERE id = ?", [entry_id])


def move_chat(db: Database, old: str, new: str) -> None:
    """A Telegram group gets a new id, and new message ids, when it becomes a supergroup."""
    for table in ("outbox", "jobs", "cases"):
        db.execute(f"UPDATE {table} SET chat = ?, reply_to = NULL WHERE chat = ?", [new, old])
    db.execute("UPDATE reviews SET chat = ? WHERE chat = ?", [new, old])


def _select(db: Database, where: str, *values: object) -> list[OutboxEntry]:
    rows = db.query(f"SELECT * FROM outbox WHERE {where} ORDER BY id", values)
    return [
        OutboxEntry(id=row.pop("id"), message=row.pop("message"), envelope=Envelope(**row))
        for row in rows
    ]
