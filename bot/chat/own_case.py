"""How a handler gets at a farmer's case, and changes it."""

from collections.abc import Callable

from bot.cases import log, review_queue
from bot.cases.actions import Events
from bot.cases.log import Case
from bot.cases.state import CaseState
from bot.chat import adding_photos
from bot.chat.cards.card import redraw
from bot.chat.context import Context
from bot.chat.handlers import outbreaks
from bot.chat.turn import Turn, not_yours, out_of_date
from bot.content.language import _


def own_case(turn: Turn, case_id: int) -> Case:
    case = log.load(turn.db, case_id)
    if case is None:
        raise out_of_date()
    if case.row.farmer_id != turn.farmer.id:
        raise not_yours()
    if turn.group not in (None, case.row.chat):  # It has gone on in another chat.
        raise out_of_date()
    return case


def act(turn: Turn, case_id: int, action: Callable[[CaseState], Events]) -> Case | None:
    """Does what a button says, and redraws its card. On an outdated card it only redraws."""
    case, changed = own_case(turn, case_id), None
    if turn.offered_on in (None, case.state.revision):
        adding_photos.end(turn)
        case = changed = record(turn.context, case, action(case.state))
    else:
        turn.toast = _("This has changed. Here is the latest.")
    redraw(turn, case)
    return changed


def record(context: Context, case: Case, events: Events) -> Case:
    """Stores the events, and does what follows from them for other people."""
    case = log.record(context.db, case, events)
    review_queue.consider(context.db, case)
    if context.has_experts:
        outbreaks.look_for_outbreak(context, case)
    return case
