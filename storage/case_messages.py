"""What a farmer and the experts said about a case."""

import time
from dataclasses import dataclass
from typing import Literal

from sqlite_utils import Database

from storage import database

Kind = Literal["text", "voice", "photo", "question", "answer", "note"]
"""The first three are a farmer's, and a "photo" is any file that replies to an expert.
An "answer" is what an officer wrote in a group, and a "note" comes with a verdict."""
QUESTION_DAYS = 14
"""After this, a farmer has to say that they are replying."""
# Questions that no verdict has followed.
_OPEN_QUESTIONS = """
    SELECT * FROM case_messages AS asked WHERE kind = 'question' AND created > :since
    AND NOT EXISTS (SELECT 1 FROM events
        WHERE case_id = asked.case_id AND action = 'review' AND created > asked.created)
"""


@dataclass(frozen=True)
class CaseMessage:
    kind: Kind
    text: str
    author_id: int | None
    """The member of staff, or None for the farmer."""
    created: float
    stem: str | None
    """Of the voice note once it is stored, or of the photo."""
    seconds: float
    other_case_id: int | None
    """Where a photo or clip went that became a case of its own."""


def add(
    db: Database,
    farmer_id: int,
    case_id: int | None,
    kind: Kind,
    text: str = "",
    *,
    author_id: int | None = None,
    job_id: int | None = None,
) -> None:
    """With no case it is loose, until `adopt_loose` or `drop_loose`."""
    row = {"kind": kind, "text": text, "author_id": author_id, "job_id": job_id}
    database.insert(
        db, "case_messages", farmer_id=farmer_id, case_id=case_id, **row, created=time.time()
    )


def of_case(db: Database, case_id: int) -> list[CaseMessage]:
    """Oldest first, with the notes that experts added to their verdicts."""
    sql = """
        SELECT said.kind, text, author_id, said.created, coalesce(said.stem, scans.stem), seconds,
            nullif(scans.case_id, said.case_id)
        FROM case_messages AS said
        LEFT JOIN scans ON said.kind = 'photo' AND scans.job_id = said.job_id
        WHERE said.case_id = :id
        UNION ALL SELECT 'note', detail, author_id, created, NULL, 0, NULL FROM events
        WHERE case_id = :id AND action = 'note'
        ORDER BY 4
    """
    return [CaseMessage(*row) for row in db.execute(sql, {"id": case_id})]


def last_to_ask(db: Database, case_id: int) -> int | None:
    """The expert whom the farmer's words on this case are a reply to, if there is one."""
    sql = "SELECT author_id FROM case_messages WHERE case_id = ? AND author_id ORDER BY id DESC"
    return next((row[0] for row in db.execute(sql, [case_id])), None)


def is_questioned(db: Database, case_id: int) -> bool:
    """Whether an expert has asked about it since its last verdict, however long ago."""
    sql = f"{_OPEN_QUESTIONS} AND case_id = :id"
    return db.execute(sql, {"id": case_id, "since": 0}).fetchone() is not None


def count_since(db: Database, farmer_id: int, since: float) -> int:
    sql = (
        "SELECT count(*) FROM case_messages"
        " WHERE farmer_id = ? AND created BETWEEN ? AND ? AND author_id IS NULL"
    )
    return int(db.execute(sql, [farmer_id, since, time.time()]).fetchone()[0])


def store_voice(db: Database, job_id: int, stem: str, seconds: float) -> bool:
    """False if the message has been erased."""
    sql = "UPDATE case_messages SET stem = ?, seconds = ? WHERE job_id = ? AND kind = 'voice'"
    return db.execute(sql, [stem, seconds, job_id]).rowcount > 0


def drop_unstored_voice(db: Database, job_id: int) -> None:
    sql = "DELETE FROM case_messages WHERE job_id = ? AND kind = 'voice' AND stem IS NULL"
    db.execute(sql, [job_id])


def gather_captions(db: Database, case_id: int) -> None:
    """A caption follows its file into this case."""
    db.execute(
        "UPDATE case_messages SET case_id = :id"
        " WHERE kind = 'text' AND job_id IN (SELECT job_id FROM scans WHERE case_id = :id)",
        {"id": case_id},
    )


def adopt_loose(db: Database, farmer_id: int, case_id: int, since: float) -> None:
    sql = (
        "UPDATE case_messages SET case_id = ?"
        " WHERE farmer_id = ? AND created > ? AND case_id IS NULL"
    )
    db.execute(sql, [case_id, farmer_id, since])


def drop_loose(db: Database, before: float) -> None:
    db.execute("DELETE FROM case_messages WHERE case_id IS NULL AND created < ?", [before])


def last_active_case(db: Database, farmer_id: int, chat: str, since: float) -> int | None:
    """The case that the farmer last worked on or heard about in this chat."""
    sql = """
        WITH here AS (
            SELECT id, last_arrival FROM cases LEFT JOIN reviews ON case_id = id
            WHERE farmer_id = :farmer AND :chat IN (cases.chat, reviews.chat)
        )
        SELECT id FROM (
            SELECT id, last_arrival AS moment FROM here
            UNION ALL SELECT case_id, created FROM here JOIN case_messages ON case_id = here.id
            UNION ALL SELECT case_id, created FROM here JOIN events ON case_id = here.id
                WHERE author_id IS NULL OR action = 'note'
        ) WHERE moment > :since ORDER BY moment DESC LIMIT 1
    """
    row = db.execute(sql, {"farmer": farmer_id, "chat": chat, "since": since}).fetchone()
    return row[0] if row else None


def questioned_cases(db: Database, farmer_id: int, chat: str) -> list[int]:
    """Those with an open question in this chat, answered or not. The newest comes first."""
    sql = f"""
        SELECT case_id FROM ({_OPEN_QUESTIONS} AND farmer_id = :farmer) AS questions
        JOIN cases ON cases.id = case_id LEFT JOIN reviews USING (case_id)
        WHERE coalesce(reviews.chat, cases.chat) = :chat
        GROUP BY case_id ORDER BY max(questions.id) DESC
    """
    values = {"farmer": farmer_id, "chat": chat, "since": _oldest_question()}
    return [row[0] for row in db.execute(sql, values)]


def waiting_for_farmers(db: Database) -> list[int]:
    """The cases with an open question and no reply, oldest first."""
    sql = f"""
        SELECT case_id FROM ({_OPEN_QUESTIONS}) AS questions WHERE NOT EXISTS (
            SELECT 1 FROM case_messages
            WHERE case_id = questions.case_id AND id > questions.id AND author_id IS NULL
        ) GROUP BY case_id ORDER BY min(id)
    """
    return [row[0] for row in db.execute(sql, {"since": _oldest_question()})]


def hand_to_farmer(db: Database, case_id: int) -> None:
    """The farmer no longer waits for an expert, who now waits for them."""
    db.execute("UPDATE reviews SET asked = 0 WHERE case_id = ?", [case_id])


def awaited_stems(db: Database) -> set[str]:
    """The voice notes that wait for an expert, and all the files of a case with a question open."""
    sql = f"""
        WITH questioned AS (SELECT case_id FROM ({_OPEN_QUESTIONS}))
        SELECT stem FROM scans WHERE case_id IN questioned
        UNION SELECT stem FROM case_messages WHERE stem IS NOT NULL AND case_id IN (
            SELECT * FROM questioned UNION SELECT case_id FROM reviews WHERE asked AND done IS NULL
        )
    """
    return {row[0] for row in db.execute(sql, {"since": _oldest_question()})}


def _oldest_question() -> float:
    return time.time() - QUESTION_DAYS * 86400
