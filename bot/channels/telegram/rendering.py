"""Sends one of the conversation's messages as Bot API calls."""

import asyncio
import html
from typing import Any

from telegram import (
    Bot,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    InputFile,
    KeyboardButton,
    ReplyKeyboardMarkup,
    ReplyKeyboardRemove,
    ReplyParameters,
)
from telegram.constants import MessageLimit, ParseMode
from telegram.error import BadRequest

from bot.chat import pictures
from bot.chat.messages import Attachment, Message
from bot.content.layout import lines
from storage.media import Media
from storage.outbox import Envelope


async def deliver(bot: Bot, media: Media, envelope: Envelope, message: Message) -> None:
    await asyncio.to_thread(pictures.prepare, media, message.attachment)
    if envelope.replaces and await _edited(bot, envelope, message):
        return
    address: dict[str, Any] = {"chat_id": int(envelope.chat)}
    if envelope.reply_to:
        address["reply_parameters"] = ReplyParameters(
            int(envelope.reply_to), allow_sending_without_reply=True
        )
    words = {"parse_mode": ParseMode.HTML, "reply_markup": _keyboard(message)}
    attachment = message.attachment
    if attachment and media.path(attachment.name).exists():
        if _fits_caption(message):
            await _send_file(bot, media, attachment, address | words | {"caption": _html(message)})
            return
        await _send_file(bot, media, attachment, address)
    await bot.send_message(text=_html(message), **address, **words)  # type: ignore[arg-type]


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


async def _edited(bot: Bot, envelope: Envelope, message: Message) -> bool:
    target: dict[str, Any] = {
        "chat_id": int(envelope.chat),
        "message_id": int(envelope.replaces or 0),
        "parse_mode": ParseMode.HTML,
        "reply_markup": _inline_keyboard(message),
    }
    # The tapped message is a caption or a text, and only Telegram knows which for certain.
    edits = [(bot.edit_message_text, "text")]
    if message.attachment and _fits_caption(message):
        edits.insert(0, (bot.edit_message_caption, "caption"))  # type: ignore[arg-type]
    for edit, part in edits:
        try:
            await edit(**target, **{part: _html(message)})  # type: ignore[arg-type]
        except BadRequest as error:
            if "not modified" not in error.message.lower():
                continue
        return True
    return False


async def _send_file(bot: Bot, media: Media, attachment: Attachment, rest: dict[str, Any]) -> None:
    path = media.path(attachment.name)
    file = InputFile(path.read_bytes(), attachment.save_as or f"paddyscan{path.suffix}")
    if attachment.kind == "photo":
        await bot.send_photo(photo=file, **rest)
    elif attachment.kind == "clip":
        await bot.send_video(
            video=file,
            width=attachment.width,
            height=attachment.height,
            duration=max(1, round(attachment.duration)),
            thumbnail=media.path(attachment.thumbnail or "").read_bytes(),
            supports_streaming=True,
            **rest,
        )
    else:
        await bot.send_document(document=file, **rest)


def _fits_caption(message: Message) -> bool:
    return utf16_length(lines(message.title, message.text)) <= MessageLimit.CAPTION_LENGTH


def _html(message: Message) -> str:
    room = MessageLimit.MAX_TEXT_LENGTH - utf16_length(message.title) - 1
    text = message.text.encode("utf-16-le")[: 2 * room].decode("utf-16-le", "ignore")
    title = message.title and f"<b>{html.escape(message.title, quote=False)}</b>"
    return lines(title, html.escape(text, quote=False))


def _keyboard(
    message: Message,
) -> InlineKeyboardMarkup | ReplyKeyboardMarkup | ReplyKeyboardRemove | None:
    if message.location_button:
        share = KeyboardButton(message.location_button, request_location=True)
        return ReplyKeyboardMarkup([[share]], resize_keyboard=True, one_time_keyboard=True)
    return ReplyKeyboardRemove() if message.ends_location_request else _inline_keyboard(message)


def _inline_keyboard(message: Message) -> InlineKeyboardMarkup | None:
    rows = [
        [InlineKeyboardButton(button.text, callback_data=button.action) for button in row]
        for row in message.buttons
    ]
    return InlineKeyboardMarkup(rows) if rows else None
