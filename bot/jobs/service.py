"""What the channels, the worker and the scheduler share."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from sqlite_utils import Database
from tenacity import AsyncRetrying, before_sleep_log, retry_if_exception, wait_exponential

from bot.chat.context import Context
from bot.chat.conversation import Outcome, converse
from bot.chat.messages import Incoming, Message
from bot.config.settings import Settings
from bot.jobs.meters import Meters
from inference.files import is_disk_full
from storage import farmers, jobs, outbox, staff, state
from storage.database import Store, flush_log
from storage.media import Media
from storage.outbox import OutboxEntry

log = logging.getLogger(__name__)
T = TypeVar("T")
_PASSING = ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_LOCKED", "SQLITE_CANTOPEN")


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.media = Media(settings.data)
        self.meters = Meters(settings.data)
        self.store = Store(settings.database)

    async def transact(self, work: Callable[[Context], T]) -> T:
        return await self.store.write(lambda db: work(Context(db, self.media, self.settings)))

    async def handle(self, incoming: Incoming, update_id: int | None = None) -> Outcome:
        """Once this returns, the message and the replies to it are on disk."""

        def once(context: Context) -> Outcome:
            fresh = update_id is None or state.first_sight(context.db, update_id)
            return converse(context, incoming) if fresh else Outcome()

        outcome = await self.transact(once)
        if outcome.erased_farmer:
            await asyncio.to_thread(self.media.erase, outcome.erased_farmer)
            await self.store.read(flush_log)
        return outcome

    async def discard(self, entry: OutboxEntry) -> None:
        await until_stored(lambda: self.store.write(outbox.remove, entry.id))
        attachment = Message.model_validate_json(entry.message).attachment
        if attachment and attachment.temporary:
            self.media.path(attachment.name).unlink(missing_ok=True)

    async def tidy(self) -> None:
        """Finish the deleting that a crash may have cut short, and take up the settings' admins."""

        def sweep(db: Database) -> None:
            self.media.clear_incoming({job.source for job in jobs.pending(db)})
            for owner in farmers.forgotten(db).intersection(self.media.owners()):
                self.media.erase(owner)

        await self.store.read(sweep)
        await self.store.write(staff.follow_settings, self.settings.admins)


async def until_stored(write: Callable[[], Awaitable[T]]) -> T:
    """Wait out a locked database or a full disk, since giving up would lose someone's work."""
    async for attempt in AsyncRetrying(
        retry=retry_if_exception(cannot_store_yet),
        wait=wait_exponential(0.5, max=30),
        before_sleep=before_sleep_log(log, logging.ERROR),
    ):
        with attempt:
            outcome = await write()
    return outcome


def cannot_store_yet(error: BaseException) -> bool:
    return is_disk_full(error) or getattr(error, "sqlite_errorname", "").startswith(_PASSING)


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
