"""Finds the case that a farmer's words or photos belong to."""

import time

from bot.chat import adding_photos
from bot.chat.context import Context
from bot.chat.turn import Turn
from storage import case_messages, cases
from storage.case_messages import CaseMessage

SOON_SECONDS = 30 * 60
"""Words belong to a case if they come this soon before or after it."""
PROMISED_PHOTO_SECONDS = 36 * 3600
"""A farmer who answers "tomorrow" can still send the photo then."""
EXPECTATION = "reply"


def case_for_words(turn: Turn, replied_case: int | None) -> int | None:
    """In a group only what is plainly meant for us counts. The rest is people's own talk."""
    if (named := _named_case(turn, replied_case)) or turn.group:
        return named
    db, farmer_id = turn.db, turn.farmer.id
    recent = case_messages.last_active_case(db, farmer_id, turn.chat, time.time() - SOON_SECONDS)
    return recent or next(iter(case_messages.questioned_cases(db, farmer_id, turn.chat)), None)


def case_for_photo(turn: Turn, replied_case: int | None) -> int | None:
    """Only a case that an expert has asked about, which it joins even if that is judged."""
    db = turn.db
    if named := _named_case(turn, replied_case):
        return named if case_messages.last_to_ask(db, named) else None
    questioned = case_messages.questioned_cases(db, turn.farmer.id, turn.chat)
    return next((x for x in questioned if _awaits_photo(case_messages.of_case(db, x))), None)


def adopt_loose(turn: Turn, case_id: int) -> None:
    """What the farmer said just before they began this case belongs to it."""
    if turn.is_private:
        case_messages.adopt_loose(turn.db, turn.farmer.id, case_id, time.time() - SOON_SECONDS)


def drop_loose(context: Context) -> None:
    case_messages.drop_loose(context.db, time.time() - SOON_SECONDS)


def _named_case(turn: Turn, replied_case: int | None) -> int | None:
    """Their own case, whose message they replied to or whose Reply button they tapped."""
    question, tapped_case = turn.expectation()
    if question == EXPECTATION:
        turn.stop_expecting()
    case = cases.get(turn.db, replied_case or (tapped_case if question == EXPECTATION else None))
    return case.id if case and case.farmer_id == turn.farmer.id else None


def _awaits_photo(messages: list[CaseMessage]) -> bool:
    asked = max(n for n, message in enumerate(messages) if message.kind == "question")
    replies = [x for x in messages[asked:] if x.author_id is None]
    if photos := [x for x in replies if x.kind == "photo"]:
        fresh = time.time() - photos[-1].created < adding_photos.SECONDS
        return fresh and photos[-1].other_case_id is None
    return not replies or time.time() - replies[0].created < PROMISED_PHOTO_SECONDS
