"""Empties the outbox into Telegram: in order within a chat, and side by side across chats."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import replace
from weakref import WeakValueDictionary

from sqlite_utils import Database
from telegram import Bot
from telegram.error import BadRequest, ChatMigrated, Forbidden, TimedOut

from bot.channels.telegram.addresses import topic_of
from bot.channels.telegram.delivery import Delivery, NothingToShow
from bot.channels.telegram.retrying import is_safe_to_resend, persistently
from bot.chat.context import TELEGRAM
from bot.chat.messages import Message
from bot.content.language import _, speaking
from bot.jobs.service import Service, Tasks, until_stored
from storage import chat_posts, farmers, outbox
from storage.outbox import Envelope, OutboxEntry

log = logging.getLogger(__name__)
BULK_A_SECOND = 20
"""Of Telegram's 30, which leaves room for answers."""


def _note_sent(db: Database, entry: OutboxEntry, message_id: str) -> None:
    """In one write, since a message that is still in the outbox at a kill is sent again."""
    assert entry.envelope.case_id
    chat_posts.add(db, entry.envelope.chat, message_id, entry.envelope.case_id)
    outbox.remove(db, entry.id)


class Sender:
    def __init__(self, service: Service, bot: Bot) -> None:
        self._service = service
        self._delivery = Delivery(bot, service.media)
        self._chats: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._uploads = asyncio.Semaphore(16)
        self._bulk, self._bulk_pace = asyncio.Semaphore(8), asyncio.Lock()
        self._newest = 0
        self.tasks = Tasks()

    async def run(self) -> None:
        while True:
            change = self._service.store.next_change()
            await self.pick_up()
            await change.wait()

    async def pick_up(self) -> None:
        for entry in await self._service.store.read(outbox.of_channel, TELEGRAM, self._newest):
            self._newest = entry.id
            self.tasks.start(self._send(entry))

    async def _send(self, entry: OutboxEntry) -> None:
        store, chat = self._service.store, entry.envelope.chat
        is_bulk = Message.model_validate_json(entry.message).bulk
        turn = self._bulk_turn() if is_bulk else nullcontext()
        async with turn, self._chats.setdefault(chat, asyncio.Lock()):
            try:
                await persistently(is_safe_to_resend)(self._attempt, entry.id)
            except Forbidden:
                await until_stored(
                    lambda: store.write(farmers.set_reachable, TELEGRAM, chat, False)
                )
            except TimedOut:
                log.warning(
                    "Message %s timed out. It may have arrived, so it stays sent.", entry.id
                )
            except BadRequest as error:
                log.error("Telegram refused message %s: %s", entry.id, error)
            await self._service.discard(entry)

    @asynccontextmanager
    async def _bulk_turn(self) -> AsyncIterator[None]:
        """Bulk messages wait here, where they hold up no answer, even in their own chat."""
        async with self._bulk:
            async with self._bulk_pace:
                await asyncio.sleep(1 / BULK_A_SECOND)
            yield

    async def _attempt(self, entry_id: int) -> None:
        async with self._uploads:
            # Read afresh, since /forget may have withdrawn it or its group may have moved.
            entry = await self._service.store.read(outbox.get, entry_id)
            if entry is None:
                return
            message = Message.model_validate_json(entry.message)
            try:
                await self._deliver(entry, message)
                return
            except ChatMigrated as moved:
                old, new = entry.envelope.chat, str(moved.new_chat_id)
                await until_stored(lambda: self._service.store.write(outbox.move_chat, old, new))
        await self._attempt(entry_id)

    async def _deliver(self, entry: OutboxEntry, message: Message) -> None:
        envelope = entry.envelope
        try:
            sent = await self._delivery.deliver(envelope, message)
        except NothingToShow:
            await self._deliver(entry, await self._apology(envelope))
        except BadRequest:
            if not topic_of(envelope.reply_to):
                raise
            # Its topic may have been closed or deleted, which leaves the forum's general one.
            await self._deliver(replace(entry, envelope=replace(envelope, reply_to=None)), message)
        else:
            if envelope.case_id:
                await until_stored(lambda: self._service.store.write(_note_sent, entry, sent))

    async def _apology(self, envelope: Envelope) -> Message:
        language = "en"
        if envelope.farmer_id:
            language = (await self._service.store.read(farmers.get, envelope.farmer_id)).language
        with speaking(language):
            return Message(text=_("Telegram would not take this file. It may be too large."))
