"""Which case each message in a chat is about, so that a reply to it finds the case."""

from sqlite_utils import Database


def add(db: Database, chat: str, message_id: str | None, case_id: int | None) -> None:
    """It does nothing without a message, or for a case that has been erased."""
    sql = "INSERT OR REPLACE INTO chat_posts SELECT ?, ?, id FROM cases WHERE id = ?"
    if message_id:
        db.execute(sql, [chat, message_id, case_id])


def case_of(db: Database, chat: str, message_id: str | None) -> int | None:
    sql = "SELECT case_id FROM chat_posts WHERE chat = ? AND message_id = ?"
    return next((row[0] for row in db.execute(sql, [chat, message_id])), None)
