"""What the channels, the worker and the scheduler share."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, Concatenate, ParamSpec, TypeVar

from tenacity import AsyncRetrying, before_sleep_log, retry_if_exception, wait_exponential

from bot.chat.context import Context
from bot.chat.conversation import Outcome, converse
from bot.chat.messages import Incoming, Message
from bot.config.settings import Settings
from bot.jobs.erasing import Eraser
from bot.jobs.meters import Meters
from inference.files import is_disk_full
from storage import outbox, staff, state, traces
from storage.database import Store, failed_with
from storage.media import Media, Unwritable
from storage.outbox import OutboxEntry

log = logging.getLogger(__name__)
P = ParamSpec("P")
T = TypeVar("T")
Answerer = Callable[[Context, Incoming], Outcome]
ERASURE_SECONDS = 5
"""How long the answer to /forget waits for the files to go."""


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.media = Media(settings.data)
        self.meters = Meters(settings.data)
        self.store = Store(settings.database)
        self.eraser = Eraser(settings, self.store, self.media)

    async def transact(
        self, work: Callable[Concatenate[Context, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self.store.write(
            lambda db: work(Context(db, self.media, self.settings), *args, **kwargs)
        )

    async def commit(
        self, work: Callable[Concatenate[Context, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """A transaction that is repeated until the storage takes it."""
        async for attempt in self.attempts():
            with attempt:
                outcome = await self.transact(work, *args, **kwargs)
        return outcome

    def attempts(self) -> AsyncRetrying:
        """Repeats whatever fails while the database or a folder cannot be written."""
        return _retrying(lambda error: isinstance(error, Exception) and self._is_outage(error))

    async def handle(
        self, incoming: Incoming, update_id: int | None = None, *, answer: Answerer = converse
    ) -> Outcome:
        """Once this returns, the message and the replies to it are on disk."""
        outcome = await self.transact(_answer_once, answer, incoming, update_id)
        if outcome.erased_farmer:
            with suppress(TimeoutError):  # It goes on in the background.
                await asyncio.wait_for(asyncio.shield(self.eraser.attempt()), ERASURE_SECONDS)
        return outcome

    async def discard(self, entry: OutboxEntry) -> None:
        await until_stored(lambda: self.store.write(outbox.remove, entry.id))
        attachment = Message.model_validate_json(entry.message).attachment
        if attachment and attachment.temporary:
            self.media.path(attachment.name).unlink(missing_ok=True)

    async def tidy(self) -> None:
        """At the start: clear up after a crash, and take up the settings' admins."""
        await self.store.write(traces.sweep_after_crash, self.media)
        await self.store.write(staff.follow_settings, self.settings.admins)

    def _is_outage(self, error: Exception) -> bool:
        """Libraries report a bad folder in many ways, so the folders themselves are tried."""
        try:
            self.media.check()
        except Unwritable:
            return True
        return cannot_store_yet(error)


async def until_stored(write: Callable[[], Awaitable[T]]) -> T:
    """Wait out a locked database or a full disk, since giving up would lose someone's work."""
    async for attempt in _retrying(cannot_store_yet):
        with attempt:
            outcome = await write()
    return outcome


def cannot_store_yet(error: BaseException) -> bool:
    in_database = failed_with(error, "BUSY", "FULL", "IOERR", "LOCKED", "CANTOPEN", "READONLY")
    return in_database or is_disk_full(error) or isinstance(error, Unwritable)


def _retrying(passes: Callable[[BaseException], bool]) -> AsyncRetrying:
    return AsyncRetrying(
        retry=retry_if_exception(passes),
        wait=wait_exponential(0.5, max=15),
        before_sleep=before_sleep_log(log, logging.ERROR),
    )


def _answer_once(
    context: Context, answer: Answerer, incoming: Incoming, update_id: int | None
) -> Outcome:
    fresh = update_id is None or state.first_sight(context.db, update_id)
    return answer(context, incoming) if fresh else Outcome()


class Tasks:
    """Background tasks, of which one may fail without taking the rest along."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[None]] = set()

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._finished)

    async def drain(self, seconds: float) -> None:
        if self._running:
            await asyncio.wait(self._running, timeout=seconds)
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("A background task failed.", exc_info=error)
