"""Empties the outbox into Telegram: in order within a chat, and side by side across chats."""

import asyncio
import logging
from weakref import WeakValueDictionary

from telegram import Bot
from telegram.error import BadRequest, ChatMigrated, Forbidden, TimedOut

from bot.channels.telegram.rendering import deliver
from bot.channels.telegram.retrying import is_safe_to_resend, persistently
from bot.chat.context import TELEGRAM
from bot.chat.messages import Message
from bot.jobs.service import Service, Tasks, until_stored
from storage import farmers, outbox
from storage.outbox import OutboxEntry

log = logging.getLogger(__name__)


class Sender:
    def __init__(self, service: Service, bot: Bot) -> None:
        self._service = service
        self._bot = bot
        self._chats: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._uploads = asyncio.Semaphore(16)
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
        async with self._chats.setdefault(chat, asyncio.Lock()):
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

    async def _attempt(self, entry_id: int) -> None:
        async with self._uploads:
            # Read afresh, since /forget may have withdrawn it or its group may have moved.
            entry = await self._service.store.read(outbox.get, entry_id)
            if entry is None:
                return
            message = Message.model_validate_json(entry.message)
            try:
                await deliver(self._bot, self._service.media, entry.envelope, message)
                return
            except ChatMigrated as moved:
                old, new = entry.envelope.chat, str(moved.new_chat_id)
                await until_stored(lambda: self._service.store.write(outbox.move_chat, old, new))
        await self._attempt(entry_id)
