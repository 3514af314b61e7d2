"""Empties the outbox into Telegram: in order within a chat, and side by side across chats."""

import asyncio
import logging
from weakref import WeakValueDictionary

from telegram import Bot
from telegram.error import BadRequest, ChatMigrated, Forbidden, TimedOut

from bot.chat.messages import Message
from bot.chat.turn import TELEGRAM
from bot.service import Service, Tasks, until_stored
from bot.telegram.rendering import deliver
from bot.telegram.retrying import is_safe_to_resend, persistently
from storage import farmers, outbox
from storage.outbox import Letter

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
        for letter in await self._service.store.read(outbox.of_channel, TELEGRAM, self._newest):
            self._newest = letter.id
            self.tasks.start(self._send(letter))

    async def _send(self, letter: Letter) -> None:
        store, chat = self._service.store, letter.envelope.chat
        async with self._chats.setdefault(chat, asyncio.Lock()):
            try:
                await persistently(is_safe_to_resend)(self._attempt, letter.id)
            except Forbidden:
                await until_stored(
                    lambda: store.write(farmers.set_reachable, TELEGRAM, chat, False)
                )
            except TimedOut:
                log.warning(
                    "Message %s timed out. It may have arrived, so it stays sent.", letter.id
                )
            except BadRequest as error:
                log.error("Telegram refused message %s: %s", letter.id, error)
            await self._service.discard(letter)

    async def _attempt(self, letter_id: int) -> None:
        async with self._uploads:
            # Read afresh, since /forget may have withdrawn it or its group may have moved.
            letter = await self._service.store.read(outbox.get, letter_id)
            if letter is None:
                return
            message = Message.model_validate_json(letter.message)
            try:
                await deliver(self._bot, self._service.media, letter.envelope, message)
                return
            except ChatMigrated as moved:
                old, new = letter.envelope.chat, str(moved.new_chat_id)
                await until_stored(lambda: self._service.store.write(outbox.move_chat, old, new))
        await self._attempt(letter_id)
