"""What was said about a case, for an expert in a private chat."""

from bot.chat.messages import Attachment, Message, button
from bot.chat.typed_text import one_line
from bot.content.language import _
from inference import outputs
from inference.media import voice
from storage.case_messages import CaseMessage

SHOWN = 8
"""The latest messages. The console has them all."""
LONGEST_LINE = 200
_ICONS = {"text": "💬", "voice": "🎤", "photo": "📷"}


def in_short(messages: list[CaseMessage]) -> list[str]:
    """One line each, so that nobody's words can pass for ours."""
    return [_line(message) for message in messages[-SHOWN:]]


def in_full(messages: list[CaseMessage]) -> list[Message]:
    """Those that a line cannot show."""
    return list(filter(None, map(_whole, messages[-SHOWN:])))


def _line(message: CaseMessage) -> str:
    text = one_line(message.text)
    if len(text) > LONGEST_LINE:
        text = text[:LONGEST_LINE] + "…"
    elif message.kind == "voice":
        text = "{}:{:02}".format(*divmod(round(message.seconds), 60))
    return f"{_icon(message)} {text}".strip()


def _whole(message: CaseMessage) -> Message | None:
    if message.other_case_id:
        review = button(_("Review it"), "review", message.other_case_id)
        return Message(text=_line(message), buttons=[[review]])
    if message.stem and message.kind == "voice":
        sound = Attachment(kind="voice", name=message.stem + voice.ENDING, duration=message.seconds)
        return Message(text=_line(message), attachment=sound)
    if message.stem:
        photo = Attachment(kind="photo", name=message.stem + outputs.CLEAN_PHOTO)
        return Message(text=_line(message), attachment=photo)
    if len(message.text) > LONGEST_LINE:
        return Message(text=f"{_icon(message)} {message.text}")
    return None


def _icon(message: CaseMessage) -> str:
    return _ICONS.get(message.kind, "🧑‍🌾")
