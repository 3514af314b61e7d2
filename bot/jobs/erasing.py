"""Carries out the erasures that are due, and tries again until nothing of them is left."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from bot.config.settings import Settings
from bot.retraining.workspace import remove_abandoned_scratch
from storage import erasures, jobs, traces
from storage.database import Store, compact, connect
from storage.erasures import Erasure
from storage.media import Media

log = logging.getLogger(__name__)
RETRY_SECONDS = 3.0


class Eraser:
    def __init__(self, settings: Settings, store: Store, media: Media) -> None:
        self.uploads: dict[int, Path] = {}
        """The files that running jobs scan, by job id. Each goes when its job is erased."""
        self._settings, self._store, self._media = settings, store, media
        self._lock = asyncio.Lock()
        self._compacted = 0
        """The last erasure that the database was compacted for."""
        self._obstacle = ""

    async def run(self) -> None:
        while True:
            change, began = self._store.next_change(), time.monotonic()
            if not await self._store.read(erasures.due):
                await change.wait()
                continue
            pause = 0 if await self.attempt() else RETRY_SECONDS
            # Rewriting a large database is slow, and must leave most of the time to the farmers.
            await asyncio.sleep(pause + 5 * (time.monotonic() - began))

    async def attempt(self) -> bool:
        """True if nothing is left to erase. It waits for no reader, backup or retraining."""
        async with self._lock:
            if not (due := await self._store.read(erasures.due)):
                return True
            try:
                try:
                    await asyncio.to_thread(self._remove_files, due, dict(self.uploads))
                finally:
                    await self._compact(due)
                await self._store.write(erasures.finish, due)
            except Exception as error:  # Whatever is in the way, the server must go on.
                if str(error) != self._obstacle:
                    log.warning("An erasure is not finished, and will be tried again: %s", error)
                self._obstacle = str(error)
                return False
            self._obstacle = ""
            return True

    def _remove_files(self, due: Sequence[Erasure], uploads: dict[int, Path]) -> None:
        # The stack runs every step, last first, even if some fail.
        with closing(connect(self._settings.database)) as db, ExitStack() as steps:
            steps.callback(remove_abandoned_scratch, self._settings)
            steps.callback(traces.remove_copies, db, self._settings.data, due)
            steps.callback(traces.remove_files, db, self._media, due)
            for job_id, path in uploads.items():
                if jobs.get(db, job_id) is None:
                    steps.callback(path.unlink, missing_ok=True)

    async def _compact(self, due: Sequence[Erasure]) -> None:
        if (latest := max(erasure.id for erasure in due)) > self._compacted:
            await self._store.read(compact)
            self._compacted = latest
