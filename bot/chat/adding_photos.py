"""The short while in which a farmer's photos join one case, and do not each start their own."""

from bot.cases import log
from bot.chat.turn import Turn

SECONDS = 3 * 60
"""After the tap, or the last photo. Someone who takes longer has probably walked on."""
_QUESTION = "photo"


def begin(turn: Turn, case_id: int) -> None:
    turn.expect(_QUESTION, case_id)


def end(turn: Turn) -> None:
    if turn.expectation()[0] == _QUESTION:
        turn.stop_expecting()


def target(turn: Turn) -> int | None:
    """The case that a photo sent now would join. None joins one that a person has judged."""
    question, case_id = turn.expectation(within=SECONDS)
    case = log.load(turn.db, case_id) if question == _QUESTION else None
    return case.id if case and not case.state.is_judged else None
