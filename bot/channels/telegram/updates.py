"""Turns Telegram's updates into what the conversation understands."""

import telegram
from telegram import Update

from bot.chat.context import TELEGRAM
from bot.chat.messages import Content, Incoming, Place, Stray, Tap, Text, Upload


def incoming_from(update: Update, bot_name: str) -> Incoming | None:
    message, query, user = update.message, update.callback_query, update.effective_user
    content: Content | None
    if query and user:
        tapped = query.message
        editable = str(tapped.message_id) if tapped and tapped.is_accessible else None
        chat, content = tapped.chat.id if tapped else user.id, Tap(query.data or "", editable)
        reply_to = editable
    # Everyone who posts as the group shares one stand-in user, so their data could not stay apart.
    elif message and user and not message.sender_chat:
        chat, content = message.chat_id, _content(message, bot_name)
        reply_to = str(message.message_id)
    else:
        return None
    if content is None:
        return None
    if chat == user.id and not isinstance(content, Upload):
        reply_to = None  # In a private chat, only an answer needs to show what it is about.
    return Incoming(
        TELEGRAM, str(user.id), str(chat), content, user.full_name, user.language_code, reply_to
    )


def _content(message: telegram.Message, bot_name: str) -> Content | None:
    # A live photo also has a video, and an animation also a document, so the order matters.
    photo = max(message.photo, key=lambda size: size.width * size.height, default=None)
    if (
        file := photo
        or message.animation
        or message.video
        or message.video_note
        or message.document
    ):
        return Upload(file.file_id, message.media_group_id)
    if message.location:
        return Place(message.location.latitude, message.location.longitude)
    if message.text:
        text = message.text.strip()
        addressee = text.partition(" ")[0].partition("@")[2] if text.startswith("/") else ""
        return Text(text) if addressee.lower() in ("", bot_name.lower()) else None
    return Stray() if message.effective_attachment else None
