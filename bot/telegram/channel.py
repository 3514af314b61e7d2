"""Long polling, with our own loop: the library's acknowledges updates before they are handled."""

import asyncio
import logging
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path

from telegram import BotCommand, BotCommandScopeChat, ChatMember, Update
from telegram.error import BadRequest, Conflict, InvalidToken, TelegramError
from telegram.ext import AIORateLimiter, ExtBot
from telegram.request import HTTPXRequest
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_fixed

from bot.chat import invites, welcome
from bot.chat.language import LANGUAGES, _, speaking, supported
from bot.chat.messages import Incoming, Message
from bot.chat.turn import TELEGRAM
from bot.service import Service, Tasks, until_stored
from bot.telegram.progress import ProgressDisplay
from bot.telegram.retrying import is_passing, persistently
from bot.telegram.sender import Sender
from bot.telegram.updates import incoming_from
from bot.worker import Progress
from inference.errors import InputError, MediaError
from inference.media import limits
from inference.media.kinds import too_many_bytes
from storage import farmers, outbox, state
from storage.jobs import Job
from storage.outbox import Envelope

log = logging.getLogger(__name__)
POLL_SECONDS = 25
READ_SECONDS = 90
_UPDATES = (Update.MESSAGE, Update.CALLBACK_QUERY, Update.MY_CHAT_MEMBER)


class TelegramChannel:
    def __init__(self, service: Service) -> None:
        settings = service.settings
        assert settings.telegram_token
        api = str(settings.telegram_api).rstrip("/")
        self._service = service
        self._requests = (
            HTTPXRequest(read_timeout=READ_SECONDS, media_write_timeout=300, pool_timeout=30),
            HTTPXRequest(connection_pool_size=1),
        )
        self._bot = ExtBot(
            settings.telegram_token.get_secret_value(),
            base_url=f"{api}/bot",
            base_file_url=f"{api}/file/bot",
            request=self._requests[0],
            get_updates_request=self._requests[1],
            rate_limiter=AIORateLimiter(),
        )
        self._downloads = asyncio.Semaphore(8)
        self._display = ProgressDisplay(self._bot)
        self._courtesies = Tasks()
        self.sender = Sender(service, self._bot)

    async def poll(self) -> None:
        try:
            await persistently()(self._bot.get_me)
            await self._service.store.write(state.put, invites.BOT_NAME, self._bot.username)
            log.info("Answering as @%s on Telegram.", self._bot.username)
            self._courtesies.start(self._publish_commands())
            offset = None
            while True:
                for update in await self._next_updates(offset):
                    await self._take(update)
                    offset = update.update_id + 1
                    # The next poll acknowledges it, and only now is it safe on disk.
        except InvalidToken:
            raise InputError("Telegram does not accept PADDYSCAN_TELEGRAM_TOKEN.") from None

    async def fetch(self, job: Job) -> Path:
        path = self._service.media.incoming()
        try:
            await persistently()(self._download, job.source, path)
        except (BadRequest, InvalidToken) as error:
            if "too big" in error.message.lower():
                raise MediaError(
                    "Telegram lets me fetch only 20 MB. Send a shorter clip, "
                    "and send it as a video, not as a file."
                ) from None
            raise MediaError("I could not fetch this file. Send it again.") from None
        return path

    def working(self, job: Job, progress: Progress) -> AbstractAsyncContextManager[None]:
        return self._display.showing(job, progress)

    async def close(self, drain_seconds: float) -> None:
        await self.sender.pick_up()
        await self.sender.tasks.drain(drain_seconds)
        await self._courtesies.drain(0)
        for request in self._requests:
            await request.shutdown()

    async def _next_updates(self, offset: int | None) -> tuple[Update, ...]:
        # A Conflict means another poller or a webhook. It is logged, and theirs is left alone.
        retrying = persistently(lambda error: is_passing(error) or isinstance(error, Conflict))
        return await retrying(
            self._bot.get_updates, offset, timeout=POLL_SECONDS, allowed_updates=_UPDATES
        )

    async def _take(self, update: Update) -> None:
        store = self._service.store
        if change := update.my_chat_member:
            reachable = change.new_chat_member.status != ChatMember.BANNED
            chat = str(change.chat.id)
            await until_stored(
                lambda: store.write(farmers.set_reachable, TELEGRAM, chat, reachable)
            )
        elif update.message and update.message.migrate_to_chat_id:
            ids = str(update.message.chat_id), str(update.message.migrate_to_chat_id)
            await until_stored(lambda: store.write(outbox.move_chat, *ids))
        elif incoming := incoming_from(update, self._bot.username):
            try:
                toast = await self._handle(incoming, update.update_id)
            except Exception:  # One update that always fails must not block all the others.
                log.exception("Update %s failed.", update.update_id)
                toast = await self._apologise(incoming)
            if update.callback_query:
                self._courtesies.start(self._acknowledge(update.callback_query.id, toast))

    @retry(stop=stop_after_attempt(3), wait=wait_fixed(0.2), reraise=True)
    async def _handle(self, incoming: Incoming, update_id: int) -> str | None:
        return (await until_stored(lambda: self._service.handle(incoming, update_id))).toast

    async def _apologise(self, incoming: Incoming) -> str:
        with speaking(supported(incoming.language) or "en"):
            apology = _("Something went wrong on my side. Please try again later.")
        envelope = Envelope(TELEGRAM, incoming.chat, reply_to=incoming.message_id)
        await self._service.at_desk(lambda desk: desk.post(envelope, Message(text=apology)))
        return apology

    async def _acknowledge(self, query_id: str, toast: str | None) -> None:
        with suppress(TelegramError):  # A tap that waited out an outage is too old to answer.
            await self._bot.answer_callback_query(query_id, toast)

    # The library reports a stale download link, a 404, as an invalid token.
    @retry(retry=retry_if_exception_type(InvalidToken), stop=stop_after_attempt(3), reraise=True)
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
                await self._bot.set_my_commands(listed(welcome.COMMANDS), language_code=code)
        for admin in self._service.settings.admins:
            with suppress(TelegramError):  # It fails for an admin who has not yet written.
                commands = listed(welcome.ADMIN_COMMANDS | welcome.COMMANDS)
                await self._bot.set_my_commands(commands, BotCommandScopeChat(admin))
