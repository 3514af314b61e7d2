"""From "Do I need to spend money?", through the crop's stage and a count, to the answer."""

import re
from collections.abc import Callable

from bot.cases import counting, guidance
from bot.cases.guidance import Guidance
from bot.chat.cards import count as count_cards
from bot.chat.cards import decision as decision_cards
from bot.chat.own_case import own_case
from bot.chat.routes import on_tap, on_typed
from bot.chat.turn import Refusal, Turn, out_of_date
from bot.content.language import _
from storage import counts
from storage.counts import Count


@on_tap("spend")
def start(turn: Turn, case_id: int, label: str, stage: str = "") -> None:
    """The diagnosis stays on the screen, so its button is answered in a message of its own."""
    guide = _guidance(turn, case_id, label, stage)
    if not stage:
        turn.tapped = None
    _show(turn, guide)


@on_tap("stage")
def ask_stage(turn: Turn, case_id: int) -> None:
    guide = _guidance(turn, case_id)
    turn.stop_expecting()
    turn.rewrite(decision_cards.stage_question(guide), case_id)


@on_tap("count")
def start_count(turn: Turn, case_id: int, label: str, stage: str) -> None:
    guide = _guidance(turn, case_id, label, stage)
    under_way = guide.count and not guide.count.finished
    _show(turn, guide if under_way else guidance.begin_count(turn.db, guide))


@on_tap("counted")
def take_next(turn: Turn, count_id: int, number: int) -> None:
    _change(turn, count_id, lambda count: counting.with_next(count, number))


@on_tap("totalled")
def take_total(turn: Turn, count_id: int, number: int) -> None:
    _change(turn, count_id, lambda count: counting.with_total(count, number))


@on_tap("uncount")
def go_back(turn: Turn, count_id: int) -> None:
    _change(turn, count_id, counting.undone)


@on_tap("total")
def ask_total(turn: Turn, count_id: int) -> None:
    guide, count = _open_count(turn, count_id)
    if count is None or count.samples or counting.step(count) != "sample":
        _show(turn, guide)
        return
    _expect(turn, "total", count)
    turn.rewrite(count_cards.one_total(guide, count, turn.is_private), guide.case.id)


@on_typed("counted")
def take_typed_next(turn: Turn, count_id: int, text: str) -> None:
    take_next(turn, count_id, _whole_number(text))


@on_typed("total")
def take_typed_total(turn: Turn, count_id: int, text: str) -> None:
    take_total(turn, count_id, _whole_number(text))


def _whole_number(text: str) -> int:
    """The one number in the text, in any script's digits. Else -1, which no count takes."""
    match = re.fullmatch(r"[^\d.,-]*(\d{1,9})\D*", text)
    return int(match[1]) if match else -1


def _change(turn: Turn, count_id: int, change: Callable[[Count], Count]) -> None:
    guide, count = _open_count(turn, count_id)
    try:
        _show(turn, guidance.record(turn.db, guide, change(count)) if count else guide)
    except counting.OutOfRange as error:
        least, most = error.least, error.most
        words = _("Send one whole number from {least} to {most}.", least=least, most=most)
        raise Refusal(words) from None


def _open_count(turn: Turn, count_id: int) -> tuple[Guidance, Count | None]:
    """The count is None if it has changed since its card was drawn."""
    count = counts.get(turn.db, count_id)
    if count is None:
        raise out_of_date()
    guide = _guidance(turn, count.case_id, count.label)
    if guide.count == count and turn.offered_on in (None, count.revision):
        return guide, count
    turn.toast = _("This has changed. Here is the latest.")
    return guide, None


def _guidance(turn: Turn, case_id: int, label: str = "", stage: str = "") -> Guidance:
    """Refuses a button that was drawn for a label which the case no longer has."""
    case = own_case(turn, case_id)
    guide = guidance.load(turn.db, case, stage or None)
    if guide is None or label not in ("", guide.label):
        raise out_of_date()
    return guide


def _show(turn: Turn, guide: Guidance) -> None:
    if not (guide.count or guide.needs_stage or guide.decision):
        guide = guidance.begin_count(turn.db, guide)
    turn.stop_expecting()
    if guide.count and not guide.count.finished:
        _expect(turn, "counted", guide.count)
        message = count_cards.next_number(guide, guide.count, turn.is_private)
    elif guide.decision:
        message = decision_cards.answer(turn, guide, guide.decision)
    else:
        message = decision_cards.stage_question(guide)
    turn.rewrite(message, guide.case.id)


def _expect(turn: Turn, question: str, count: Count) -> None:
    if turn.is_private:  # In a group, what the farmer types is meant for other people.
        turn.expect(question, count.id)
