"""Checks a message that one person types for another."""

from bot.chat.turn import Refusal
from bot.content.language import _


def within(text: str, longest: int) -> str:
    if not (text := text.strip()):
        raise Refusal(_("Type your message."))
    if len(text) > longest:
        raise Refusal(_("That is too long. Use at most {count} letters.", count=longest))
    return text
