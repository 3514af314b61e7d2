"""Messages to many farmers, and the readers for whom each has yet to enter the outbox."""

import time
from collections.abc import Collection
from dataclasses import asdict, dataclass

from sqlite_utils import Database

from storage import alerts, database
from storage.alerts import Circle

PROBLEM_DAYS = 30
"""How long after a case its farmer counts as having the problem."""


@dataclass(frozen=True)
class Audience:
    """Everybody, unless narrowed by either or both."""

    near: Circle | None = None
    label: str | None = None


@dataclass(frozen=True)
class Broadcast:
    id: int
    text: str
    author_id: int | None
    warns_of: str | None
    """The problem, if it is an outbreak warning, which has no text of its own."""
    audience: Audience
    readers: int
    created: float
    sent: float | None
    """None for a draft."""

    @property
    def switch(self) -> str:
        """The setting by which a farmer takes such messages."""
        return "alerts" if self.warns_of else "announcements"


def add(db: Database, text: str, author_id: int | None, warns_of: str | None = None) -> int:
    row = {"text": text, "author_id": author_id, "warns_of": warns_of}
    return database.insert(db, "broadcasts", **row, created=time.time())


def address(db: Database, broadcast_id: int, audience: Audience) -> None:
    circle = asdict(audience.near) if audience.near else dict.fromkeys(Circle.__annotations__)
    database.update(db, "broadcasts", broadcast_id, label=audience.label, **circle)


def get(db: Database, broadcast_id: int) -> Broadcast | None:
    return next(iter(_select(db, "id = ?", broadcast_id)), None)


def latest_sent(db: Database, most: int) -> list[Broadcast]:
    return _select(db, "sent IS NOT NULL ORDER BY sent DESC LIMIT ?", most)


def drop_draft(db: Database, broadcast_id: int) -> None:
    db.execute("DELETE FROM broadcasts WHERE id = ? AND sent IS NULL", [broadcast_id])


def readers(db: Database, audience: Audience, switch: str, without_chat: str) -> set[int]:
    """Those who can be reached and have the switch on. One channel has no chat to write to."""

    def ids(sql: str, value: object, *more: object) -> set[int]:
        return {row[0] for row in db.execute(sql, [value, *more])}

    found = ids(
        f"SELECT id FROM farmers WHERE reachable AND {switch} AND channel != ?", without_chat
    )
    if audience.near:
        found &= alerts.farmers_within(db, audience.near)
    if audience.label:
        found &= ids(
            "SELECT farmer_id FROM cases JOIN findings ON case_id = cases.id"
            " WHERE findings.label = ? AND created > ?",
            audience.label,
            time.time() - PROBLEM_DAYS * 86400,
        )
    return found


def enqueue(db: Database, broadcast_id: int, farmer_ids: Collection[int]) -> None:
    database.update(db, "broadcasts", broadcast_id, readers=len(farmer_ids), sent=time.time())
    rows = ((broadcast_id, farmer_id) for farmer_id in sorted(farmer_ids))
    db.conn.executemany("INSERT INTO broadcast_queue VALUES (?, ?)", rows)


def any_queued(db: Database) -> bool:
    return db.execute("SELECT 1 FROM broadcast_queue LIMIT 1").fetchone() is not None


def dequeue(db: Database, most: int) -> list[tuple[int, int]]:
    """Pairs of a broadcast's id and a farmer's, oldest first."""
    sql = (
        "DELETE FROM broadcast_queue WHERE rowid IN"
        " (SELECT rowid FROM broadcast_queue ORDER BY rowid LIMIT ?) RETURNING *"
    )
    return sorted(db.execute(sql, [most]).fetchall())


def _select(db: Database, where: str, value: object) -> list[Broadcast]:
    found = []
    for row in db.query(f"SELECT * FROM broadcasts WHERE {where}", [value]):
        circle = Circle(row.pop("latitude"), row.pop("longitude"), row.pop("kilometres"))
        audience = Audience(circle if circle.kilometres else None, row.pop("label"))
        found.append(Broadcast(**row, audience=audience))
    return found
