"""Shows one message in a chat: by editing the one that it replaces, or else by sending it."""

import asyncio
import logging
import zlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from telegram import Bot
from telegram.constants import ParseMode
from telegram.error import BadRequest, TelegramError, TimedOut
from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt

from bot.channels.telegram.addresses import address, message_id_of, reference_to
from bot.channels.telegram.rendering import as_html, fits_caption, inline_keyboard, keyboard
from bot.channels.telegram.retrying import is_stalled_upload
from bot.channels.telegram.uploads import File, files_for
from bot.chat.messages import Message
from storage.media import Media
from storage.outbox import Envelope

log = logging.getLogger(__name__)
UPLOAD_TRIES = 3
REMEMBERED_CARDS = 10_000
Card = tuple[int, int]
"""The ids of a chat and of a message in it."""


class NothingToShow(Exception):
    """A message was only a file, and that file cannot be sent."""


class Delivery:
    def __init__(self, bot: Bot, media: Media) -> None:
        self._bot, self._media = bot, media
        self._shown: dict[Card, int] = {}
        """Checksums of the files in recent cards, so that a tap costs no second download."""

    async def deliver(self, envelope: Envelope, message: Message) -> str:
        """Returns the id of the message that holds the words."""
        files = await asyncio.to_thread(files_for, self._media, message)
        if not envelope.replaces:
            return await self._send(envelope, message, files)
        card = int(envelope.chat), message_id_of(envelope.replaces)
        # A card has room for one file, and its buttons need their drawings, which come first.
        if await self._edited(card, message, next(iter(files), None)):
            return envelope.replaces
        sent = await self._send(envelope, message, files[:1])
        await self._withdraw(card)
        return sent

    async def _send(self, envelope: Envelope, message: Message, files: list[File]) -> str:
        """The words go under the last file or, if they cannot, in a message of their own."""
        where, text = address(envelope.chat, envelope.reply_to), as_html(message)
        words: dict[str, Any] = {"parse_mode": ParseMode.HTML, "reply_markup": keyboard(message)}
        for file in files:
            captioned = file is files[-1] and fits_caption(message)
            caption = words | {"caption": text} if captioned else {}
            send = getattr(self._bot, f"send_{file.type}")
            sent = await _accepted(partial(send, **file.for_sending(), **where, **caption))
            if sent and captioned:
                self._remember((sent.chat_id, sent.message_id), file)
                return reference_to(sent)
        if not text:
            raise NothingToShow
        return reference_to(await self._bot.send_message(text=text, **where, **words))

    async def _edited(self, card: Card, message: Message, file: File | None) -> bool:
        if file and not fits_caption(message):
            return False
        bot, text = self._bot, as_html(message)
        target: dict[str, Any] = {
            "chat_id": card[0],
            "message_id": card[1],
            "reply_markup": inline_keyboard(message),
        }
        if file:
            edit: Callable[..., Awaitable[object]]
            if self._shown.pop(card, None) == zlib.crc32(file.data):
                edit = partial(bot.edit_message_caption, caption=text, parse_mode=ParseMode.HTML)
            else:
                edit = partial(bot.edit_message_media, file.for_editing(text))
            if await _accepted(partial(edit, **target)):
                self._remember(card, file)
                return True
        # This fails for a message with a file, which no edit can take away.
        as_text = partial(bot.edit_message_text, text, parse_mode=ParseMode.HTML, **target)
        return bool(await _accepted(as_text))

    async def _withdraw(self, card: Card) -> None:
        """A bot may delete its message for only 48 hours. After that it can take the buttons."""
        with suppress(TelegramError):
            if not await _accepted(partial(self._bot.delete_message, *card)):
                await self._bot.edit_message_reply_markup(*card)

    def _remember(self, card: Card, file: File) -> None:
        self._shown[card] = zlib.crc32(file.data)
        if len(self._shown) > REMEMBERED_CARDS:
            del self._shown[next(iter(self._shown))]


async def _accepted(call: Callable[[], Awaitable[Any]]) -> Any:
    """Telegram's answer, or None if it refuses the call or the upload keeps stalling."""
    retrying = AsyncRetrying(
        retry=retry_if_exception(is_stalled_upload),
        stop=stop_after_attempt(UPLOAD_TRIES),
        reraise=True,
    )
    try:
        return await retrying(call)
    except BadRequest as error:
        if "not modified" in error.message.lower():
            return True
        log.warning("Telegram refused a call: %s", error)
    except TimedOut as error:
        if not is_stalled_upload(error):
            raise
        log.warning("An upload to Telegram stalled %s times.", UPLOAD_TRIES)
    return None
