"""What people chose since a backup, carried into it so that restoring it undoes no choice.

A new column of `farmers`, a new key of `state` and a new use of `erasures.erase` need no code here.
"""

from typing import Any

from sqlite_utils import Database

from storage import accounts, database, erasures, farmers, staff

_NOT_CHOICES = ("id", "field_id", "awaiting", "awaiting_since")
"""Columns of `farmers` that point at rows which the backup may lack."""


def _carry_erasures(present: Database, restored: Database) -> None:
    erasures.erase_again(restored, erasures.erased_rows(present))
    restored.execute(
        "UPDATE farmers SET field_id = NULL WHERE field_id NOT IN (SELECT id FROM fields)"
    )


def _carry_state(present: Database, restored: Database) -> None:
    rows = present.execute("SELECT name, value FROM state")
    restored.conn.executemany("INSERT OR REPLACE INTO state VALUES (?, ?)", rows)


def _carry_farmers(present: Database, restored: Database) -> None:
    defaults = present.table("farmers").default_values
    last_id = _sequences(restored).get("farmers", 0)
    for row in present.query("SELECT * FROM farmers ORDER BY id"):
        choices = {name: value for name, value in row.items() if name not in _NOT_CHOICES}
        sql = "SELECT id, created FROM farmers WHERE channel = ? AND account = ?"
        known = restored.execute(sql, [row["channel"], row["account"]]).fetchone()
        if known is None:
            # Without their row, a newcomer's choices would start afresh when they next write.
            farmer_id = row["id"] if row["id"] > last_id else None
            last_id = database.insert(restored, "farmers", id=farmer_id, **choices)
        elif known[1] == row["created"]:
            database.update(restored, "farmers", known[0], **choices)
        elif changed := _changed(choices, defaults):
            # They came back to a server that had started empty, so its defaults are not choices.
            database.update(restored, "farmers", known[0], **changed)


def _changed(row: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if value != defaults.get(name, value)}


def _carry_joined_accounts(present: Database, restored: Database) -> None:
    """Were they parted again, /forget on one would miss what was sent from the other."""
    for ids in present.execute("SELECT account_id, farmer_id FROM joined_accounts").fetchall():
        people = [farmers.get(present, farmer_id) for farmer_id in ids]
        account, farmer = (farmers.find(restored, x.channel, x.account) for x in people)
        if account and farmer and account.id != farmer.id:
            accounts.join(restored, account.id, farmer.id)
            farmers.update(restored, farmer.id, training=farmer.training)


def _carry_broadcasts(present: Database, restored: Database) -> None:
    """Nobody gets one twice, and a draft that has been sent cannot be sent again."""
    waiting = set(present.execute("SELECT broadcast_id, farmer_id FROM broadcast_queue"))
    for row in present.query("SELECT * FROM broadcasts WHERE sent IS NOT NULL"):
        same = "id = :id AND created = :created"
        restored.execute(
            f"UPDATE broadcasts SET sent = :sent, readers = :readers WHERE {same}", row
        )
        sql = "SELECT id, farmer_id FROM broadcast_queue JOIN broadcasts ON id = broadcast_id"
        done = set(restored.execute(f"{sql} WHERE {same}", row)) - waiting
        restored.conn.executemany(
            "DELETE FROM broadcast_queue WHERE broadcast_id = ? AND farmer_id = ?", done
        )


def _carry_sequences(present: Database, restored: Database) -> None:
    """No id that a sent button holds is given out again."""
    known = _sequences(restored)
    for name, last in _sequences(present).items():
        restored.execute("DELETE FROM sqlite_sequence WHERE name = ?", [name])
        restored.execute(
            "INSERT INTO sqlite_sequence VALUES (?, ?)", [name, max(last, known.get(name, 0))]
        )


def _sequences(db: Database) -> dict[str, int]:
    return dict(db.execute("SELECT name, seq FROM sqlite_sequence").fetchall())


STEPS = (
    _carry_erasures,
    _carry_state,
    _carry_farmers,
    _carry_joined_accounts,
    staff.carry_over,
    _carry_broadcasts,
    _carry_sequences,
)
"""Each takes the present database and the restored one, and can safely be done twice."""
