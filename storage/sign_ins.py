"""The console's one-time links and sessions. Only a digest of each secret is stored."""

import secrets
import time
from typing import Literal

from sqlite_utils import Database

from storage import database
from storage.digests import digest_of
from storage.staff import Member

Kind = Literal["link", "session"]
SECONDS: dict[Kind, int] = {"link": 24 * 3600, "session": 30 * 24 * 3600}


def issue(db: Database, kind: Kind, staff_id: int) -> str:
    """Returns the secret. A new link replaces the person's unused one."""
    db.execute(
        "DELETE FROM sign_ins WHERE expires < ? OR (kind = 'link' AND kind = ? AND staff_id = ?)",
        [time.time(), kind, staff_id],
    )
    secret, expires = secrets.token_hex(24), time.time() + SECONDS[kind]
    database.insert(
        db, "sign_ins", digest=digest_of(secret), kind=kind, staff_id=staff_id, expires=expires
    )
    return secret


def holder(db: Database, kind: Kind, secret: str) -> Member | None:
    rows = db.query(
        "SELECT staff.* FROM sign_ins JOIN staff ON staff.id = staff_id"
        " WHERE digest = ? AND kind = ? AND expires > ? AND removed IS NULL",
        [digest_of(secret), kind, time.time()],
    )
    return next((Member(**row) for row in rows), None)


def redeem(db: Database, link: str) -> str | None:
    """Swaps a link for a session, once."""
    if (member := holder(db, "link", link)) is None:
        return None
    end(db, link)
    return issue(db, "session", member.id)


def end(db: Database, secret: str) -> None:
    db.execute("DELETE FROM sign_ins WHERE digest = ?", [digest_of(secret)])


def end_all(db: Database) -> None:
    """For a restored backup, whose links may have been used since, and its sessions ended."""
    db.execute("DELETE FROM sign_ins")
