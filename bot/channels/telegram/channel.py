"""The Telegram bot: its inbox, its sender, and the files that jobs need from it."""

import asyncio
import logging
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path

from telegram import BotCommand, BotCommandScopeChat
from telegram.error import BadRequest, InvalidToken, TelegramError
from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt

from bot.channels.telegram.client import Connection, make_bot
from bot.channels.telegram.inbox import Inbox
from bot.channels.telegram.progress import ProgressDisplay
from bot.channels.telegram.retrying import BACKOFF, is_file_unavailable, persistently
from bot.channels.telegram.sender import Sender
from bot.chat.handlers import invites, welcome
from bot.content.language import LANGUAGES, _, speaking
from bot.jobs.service import Service, Tasks, until_stored
from bot.jobs.worker import Progress
from inference.errors import InputError, MediaError
from inference.media import limits
from inference.media.kinds import too_many_bytes
from storage import staff, state
from storage.jobs import Job

log = logging.getLogger(__name__)
FETCH_TRIES = 8
"""Of a file that Telegram calls unavailable. They take a minute."""


class TelegramChannel:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._polling = Connection(connection_pool_size=1)
        self._bot = make_bot(service.settings, self._polling)
        self._downloads = asyncio.Semaphore(8)
        self._display = ProgressDisplay(self._bot)
        self._courtesies = Tasks()
        self.inbox = Inbox(service, self._bot, self._courtesies)
        self.sender = Sender(service, self._bot)

    async def run(self) -> None:
        try:
            await persistently()(self._bot.get_me)
            store, name = self._service.store, self._bot.username
            await until_stored(lambda: store.write(state.put, invites.BOT_NAME, name))
            log.info("Answering as @%s on Telegram.", name)
            self._courtesies.start(self._publish_commands())
            await self.inbox.run()
        except InvalidToken:
            raise InputError("Telegram does not accept PADDYSCAN_TELEGRAM_TOKEN.") from None

    def file_of(self, job: Job) -> Path:
        return self._service.media.incoming(f"telegram-{job.id}")

    async def fetch(self, job: Job) -> None:
        patiently = AsyncRetrying(
            retry=retry_if_exception(is_file_unavailable),
            stop=stop_after_attempt(FETCH_TRIES),
            wait=BACKOFF,
            reraise=True,
        )
        try:
            await patiently(persistently(), self._download, job.source, self.file_of(job))
        except (BadRequest, InvalidToken) as error:
            if "too big" in error.message.lower():
                raise MediaError(
                    "Telegram lets me fetch only 20 MB. Send a shorter clip, "
                    "and send it as a video, not as a file."
                ) from None
            raise MediaError("I could not fetch this file. Send it again.") from None

    def working(self, job: Job, progress: Progress) -> AbstractAsyncContextManager[None]:
        return self._display.showing(job, progress)

    async def close(self, drain_seconds: float) -> None:
        await self.sender.pick_up()
        await self.sender.tasks.drain(drain_seconds)
        await self._courtesies.drain(0)
        for request in (self._bot.request, self._polling):
            await request.shutdown()

    async def _download(self, file_id: str, path: Path) -> None:
        async with self._downloads:
            file = await self._bot.get_file(file_id)
            if (file.file_size or 0) > limits.MAX_BYTES:
                raise too_many_bytes()
            await file.download_to_drive(path)

    async def _publish_commands(self) -> None:
        def listed(commands: dict[str, str]) -> list[BotCommand]:
            return [BotCommand(name, _(words)) for name, words in commands.items()]

        for language in LANGUAGES:
            with speaking(language), suppress(TelegramError):
                code = None if language == "en" else language
                await self._bot.set_my_commands(
                    listed(welcome.commands_for(None)), language_code=code
                )
        for member in await self._service.store.read(staff.active):
            with suppress(TelegramError):  # It fails for someone who has not yet written.
                if member.telegram:
                    commands = listed(welcome.commands_for(member))
                    await self._bot.set_my_commands(commands, BotCommandScopeChat(member.telegram))
