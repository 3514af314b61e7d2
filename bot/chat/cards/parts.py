"""What every kind of card is made of."""

from typing import NamedTuple

from bot.cases.log import Case
from bot.chat.messages import Button, button
from bot.chat.turn import Turn
from bot.content.language import _
from storage import reviews

Rows = list[list[Button]]


class Body(NamedTuple):
    title: str
    text: str
    buttons: Rows


def case_button(text: str, verb: str, case: Case, *arguments: object) -> Button:
    """It names the state that it was offered on."""
    return button(text, verb, case.id, *arguments, revision=case.state.revision)


def expert_rows(turn: Turn, case: Case) -> Rows:
    """The way to an expert, if there is one and the farmer is not waiting already."""
    can_ask = turn.context.has_experts and not reviews.is_asked(turn.db, case.id)
    return [[case_button("🧑‍🌾 " + _("Ask an expert"), "ask", case)]] if can_ask else []
