"""Turns Telegram's updates into what the conversation understands."""

import telegram
from telegram import Update

from bot.channels.telegram.addresses import reference_to, topic_of
from bot.chat.context import TELEGRAM
from bot.chat.messages import Content, Incoming, Place, Stray, Tap, Text, Upload, Voice


def incoming_from(update: Update, bot_name: str) -> Incoming | None:
    message, query, user = update.message, update.callback_query, update.effective_user
    content: Content | None
    if query and user:
        tapped = query.message
        editable = reference_to(tapped) if tapped and tapped.is_accessible else None
        chat, content = tapped.chat.id if tapped else user.id, Tap(query.data or "", editable)
        reply_to = editable
    elif message and user and not message.sender_chat:
        chat, content = message.chat_id, _content(message, bot_name)
        reply_to = reference_to(message)
    else:
        return None
    if content is None:
        return None
    if chat == user.id and not isinstance(content, Upload) and not topic_of(reply_to):
        reply_to = None  # In a private chat, only an answer needs to show what it is about.
    return Incoming(
        channel=TELEGRAM,
        account=str(user.id),
        chat=str(chat),
        content=content,
        name=user.full_name,
        language=user.language_code,
        message_id=reply_to,
        replies_to=_replied_to(message) if message else None,
    )


def is_anonymous_request(message: telegram.Message, bot_name: str) -> bool:
    """Everyone who posts as a group or a channel shares one stand-in user, so cannot be served.

    This tells their files and commands from their talk, and from a linked channel's posts.
    """
    if not message.sender_chat or message.is_automatic_forward:
        return False
    content = _content(message, bot_name)
    return isinstance(content, Upload) or (isinstance(content, Text) and content.text[:1] == "/")


def _content(message: telegram.Message, bot_name: str) -> Content | None:
    # A live photo also has a video, and an animation also a document, so the order matters.
    photo = max(message.photo, key=lambda size: size.width * size.height, default=None)
    if (
        file := photo
        or message.animation
        or message.video
        or message.video_note
        or message.document
        or _photo_as_sticker(message.sticker)
    ):
        return Upload(file.file_id, message.media_group_id, (message.caption or "").strip())
    if voice := message.voice:
        # Read from the dictionary, since the library is changing the attribute's type.
        return Voice(voice.file_id, voice.to_dict()["duration"])
    if message.location:
        return Place(message.location.latitude, message.location.longitude)
    if message.text:
        text = message.text.strip()
        addressee = text.partition(" ")[0].partition("@")[2] if text.startswith("/") else ""
        return Text(text) if addressee.lower() in ("", bot_name.lower()) else None
    return Stray() if message.effective_attachment else None


def _photo_as_sticker(sticker: telegram.Sticker | None) -> telegram.Sticker | None:
    """Telegram turns a WebP file into a sticker that belongs to no set."""
    if sticker and not (sticker.set_name or sticker.is_animated or sticker.is_video):
        return sticker
    return None


def _replied_to(message: telegram.Message) -> str | None:
    answered = message.reply_to_message
    # In a topic, every other message counts as a reply to the topic's first.
    if answered is None or answered.forum_topic_created:
        return None
    return reference_to(answered)
