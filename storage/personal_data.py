"""Reads all that is stored about one farmer, for their export."""

from typing import Any

from sqlite_utils import Database

Rows = list[dict[str, Any]]
_PASSING = ("jobs", "outbox", "link_codes", "receipts", "chat_posts", "broadcast_queue")
"""Queues and one-time keys, which hold nothing that the farmer gave or was found to have."""


def by_table(db: Database, farmer_id: int) -> dict[str, Rows]:
    """Tables are found by their columns, so that a new one cannot be missed."""
    owners = {
        "farmer_id": "farmer_id = ?",
        "case_id": "case_id IN (SELECT id FROM cases WHERE farmer_id = ?)",
    }
    found = {}
    for table in db.tables:
        where = next((sql for name, sql in owners.items() if name in table.columns_dict), None)
        if where and table.name not in _PASSING:
            found[table.name] = list(table.rows_where(where, [farmer_id], order_by="rowid"))
    return found
