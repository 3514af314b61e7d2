"""Joins a farmer's browsers and Telegram account into one.

A joined account keeps its row in `farmers` and its media folder, and owns nothing else.
"""

import time

from sqlite_utils import Database

from storage import database, erasures
from storage.digests import digest_of

_ON_AT_FIRST = ("training", "digest", "follow_ups", "announcements")


def issue_code(db: Database, farmer_id: int, code: str) -> None:
    """It cancels the farmer's earlier one."""
    db.execute("DELETE FROM link_codes WHERE farmer_id = ?", [farmer_id])
    database.insert(
        db, "link_codes", farmer_id=farmer_id, digest=digest_of(code), created=time.time()
    )


def redeem_code(db: Database, code: str, issued_after: float) -> int | None:
    """Whose it was."""
    sql = "SELECT id, farmer_id FROM link_codes WHERE digest = ? AND created > ?"
    for code_id, farmer_id in db.execute(sql, [digest_of(code), issued_after]).fetchall():
        erasures.erase(db, "link_codes", code_id)
        return int(farmer_id)
    return None


def join(db: Database, account_id: int, farmer_id: int) -> None:
    """All that the account had becomes the farmer's. A choice made on either side holds."""
    ids = {"account": account_id, "farmer": farmer_id}
    for table in db.tables:
        if "farmer_id" in table.columns_dict:
            moving = f"UPDATE OR IGNORE {table.name} SET farmer_id = :farmer"
            db.execute(f"{moving} WHERE farmer_id = :account", ids)
    db.execute("DELETE FROM link_codes WHERE farmer_id IN (:account, :farmer)", ids)
    db.execute("INSERT INTO joined_accounts VALUES (:account, :farmer)", ids)
    choices = ", ".join(f"{x} = farmers.{x} AND other.{x}" for x in _ON_AT_FIRST)
    db.execute(
        "UPDATE farmers SET field_id = coalesce(farmers.field_id, other.field_id),"
        f" {choices}, alerts = farmers.alerts OR other.alerts"
        " FROM farmers AS other WHERE other.id = :account AND farmers.id = :farmer",
        ids,
    )
    # The row is now only an address, so nothing is sent to it as well.
    database.update(db, "farmers", account_id, field_id=None, training=False, reachable=False)
