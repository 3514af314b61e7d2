"""What every kind of card is made of."""

from typing import NamedTuple

from bot.cases.log import Case
from bot.chat.messages import Button, button

Rows = list[list[Button]]


class Body(NamedTuple):
    title: str
    text: str
    buttons: Rows


def case_button(text: str, verb: str, case: Case, *arguments: object) -> Button:
    """It names the state that it was offered on."""
    return button(text, verb, case.id, *arguments, revision=case.state.revision)
