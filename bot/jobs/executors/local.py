"""An executor on this machine: a queue that is fair to farmers, and a child process that scans.

A file that crashes or hangs a decoder ends only that child, which is then started again.
"""

import asyncio
import logging
import multiprocessing
import os
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tenacity import retry, retry_if_exception_type, stop_after_attempt

from bot.config.settings import Settings
from bot.jobs.executors import child
from bot.jobs.executors.requests import ScanOutcome, ScanRequest
from inference.errors import MediaError
from inference.models.registry import ModelPaths
from inference.result import Kind

log = logging.getLogger(__name__)
_SPAWN = multiprocessing.get_context("spawn")
_HANG_SECONDS = {"photo": 120, "clip": 1800}
RELOAD_SECONDS = 15


@dataclass(frozen=True)
class _Queued:
    job_id: int
    task: child.Task
    outcome: asyncio.Future[ScanOutcome]


class LocalExecutor:
    def __init__(self, settings: Settings, kind: Kind) -> None:
        self.seconds = _HANG_SECONDS[kind]
        """A job that takes longer has hung."""
        self.ready, self.pid = False, 0
        self.capacity = 1
        """How many requests the child runs at once."""
        self._settings, self._kind = settings, kind
        self._progress = _SPAWN.Value("d", 0.0, lock=False)
        self._pool: ProcessPoolExecutor | None = None
        self._child_lock = asyncio.Lock()
        self._queues: dict[int, deque[_Queued]] = {}
        self._running: list[int] = []
        self._runner: asyncio.Task[None] | None = None
        self._reloader: asyncio.Task[None] | None = None

    async def start(self) -> None:
        async with self._child_lock:
            await self._live_pool()

    async def run(
        self,
        job_id: int,
        farmer_id: int,
        request: ScanRequest,
        path: Path,
        stem: Path,
        models: ModelPaths | None = None,
    ) -> ScanOutcome:
        task = child.Task(request, path, stem, models or self._settings.registry.live_paths())
        queued = _Queued(job_id, task, asyncio.get_running_loop().create_future())
        self._queues.setdefault(farmer_id, deque()).append(queued)
        if self._runner is None or self._runner.done():
            self._runner = asyncio.create_task(self._run_queues())
        return await queued.outcome

    def progress(self, job_id: int) -> float | None:
        return self._progress.value if job_id in self._running else None

    async def stop(self) -> None:
        for task in (self._runner, self._reloader):
            if task:
                task.cancel()
        self._kill()

    async def _run_queues(self) -> None:
        async with self._child_lock:
            while batch := self._next_batch():
                try:
                    outcomes = await self._run_isolating(batch)
                except Exception:
                    log.exception("The %s models cannot be loaded.", self._kind)
                    outcomes = [ScanOutcome(fault="bug")] * len(batch)
                    if self._reloader is None or self._reloader.done():
                        self._reloader = asyncio.create_task(self._reload())
                for queued, outcome in zip(batch, outcomes, strict=True):
                    if not queued.outcome.cancelled():
                        queued.outcome.set_result(outcome)

    async def _reload(self) -> None:
        """A server that is not ready may be sent nothing, so it must recover by itself."""
        while not self.ready:
            await asyncio.sleep(RELOAD_SECONDS)
            with suppress(Exception):  # It is in the log already.
                await self.start()

    def _next_batch(self) -> list[_Queued]:
        """One request from each farmer in turn, so that a heavy user starves nobody."""
        batch: list[_Queued] = []
        while self._queues and len(batch) < self.capacity:
            queue = self._queues.pop(farmer_id := next(iter(self._queues)))
            if not (queued := queue.popleft()).outcome.cancelled():
                batch.append(queued)
            if queue:
                self._queues[farmer_id] = queue
        return batch

    async def _run_isolating(
        self, batch: list[_Queued], crashed: bool = False
    ) -> list[ScanOutcome]:
        """Refuses a file only if it hangs the child alone, or crashes it on a second try.

        The first crash may not be the file's doing: the system kills processes to free memory.
        """
        pool = await self._live_pool()
        self._progress.value, self._running = 0, [queued.job_id for queued in batch]
        try:
            running = pool.submit(child.run_batch, [queued.task for queued in batch])
            return await asyncio.wait_for(asyncio.wrap_future(running), self.seconds)
        except (BrokenProcessPool, TimeoutError) as error:
            log.error("Jobs %s crashed or hung the scanner (%r).", self._running, error)
            hung = isinstance(error, TimeoutError)
            self._kill()
        finally:
            self._running = []
        if len(batch) == 1 and (hung or crashed):
            broken = MediaError("I could not get through this file. Send another one.")
            return [ScanOutcome.refused(broken)]
        return [(await self._run_isolating([queued], not hung))[0] for queued in batch]

    def _kill(self) -> None:
        for process in multiprocessing.active_children():
            if process.pid == self.pid:
                process.kill()
        if self._pool:
            self._pool.shutdown(wait=False, cancel_futures=True)
        self._pool = None

    @retry(
        retry=retry_if_exception_type(BrokenProcessPool), stop=stop_after_attempt(2), reraise=True
    )
    async def _live_pool(self) -> ProcessPoolExecutor:
        """Starts the child if there is none. A first start may download models for minutes."""
        if self._pool and any(x.pid == self.pid for x in multiprocessing.active_children()):
            return self._pool
        self._kill()
        self._pool = pool = ProcessPoolExecutor(1, _SPAWN, child.initialise, (self._progress,))
        try:
            self.pid = await asyncio.wrap_future(pool.submit(os.getpid))
            loading = pool.submit(child.load, self._settings, self._kind)
            self.capacity = await asyncio.wrap_future(loading)
        except BaseException:
            self.ready = False
            self._kill()
            raise
        self.ready = True
        return pool
