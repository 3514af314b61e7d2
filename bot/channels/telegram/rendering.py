"""The words and buttons of one of the conversation's messages, in Telegram's forms."""

import html

from telegram import (
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    KeyboardButton,
    ReplyKeyboardMarkup,
    ReplyKeyboardRemove,
)
from telegram.constants import MessageLimit

from bot.chat.messages import Button, Message
from bot.content.layout import lines

Keyboard = InlineKeyboardMarkup | ReplyKeyboardMarkup | ReplyKeyboardRemove


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def fits_caption(message: Message) -> bool:
    return utf16_length(lines(message.title, message.text)) <= MessageLimit.CAPTION_LENGTH


def as_html(message: Message) -> str:
    room = MessageLimit.MAX_TEXT_LENGTH - utf16_length(message.title) - 1
    text = message.text.encode("utf-16-le")[: 2 * room].decode("utf-16-le", "ignore")
    title = message.title and f"<b>{html.escape(message.title, quote=False)}</b>"
    return lines(title, html.escape(text, quote=False))


def keyboard(message: Message) -> Keyboard | None:
    if message.location_button:
        share = KeyboardButton(message.location_button, request_location=True)
        return ReplyKeyboardMarkup([[share]], resize_keyboard=True, one_time_keyboard=True)
    return ReplyKeyboardRemove() if message.ends_location_request else inline_keyboard(message)


def inline_keyboard(message: Message) -> InlineKeyboardMarkup | None:
    drawings = drawings_of(message)

    def label(button: Button) -> str:
        if button.picture in drawings:
            return f"{drawings.index(button.picture) + 1}. {button.text}"
        return button.text

    rows = [
        [InlineKeyboardButton(label(button), callback_data=button.action) for button in row]
        for row in message.buttons
    ]
    return InlineKeyboardMarkup(rows) if rows else None


def drawings_of(message: Message) -> tuple[str, ...]:
    """A button cannot show its drawing, so the message's picture does, by number."""
    return tuple(button.picture for row in message.buttons for button in row if button.picture)
