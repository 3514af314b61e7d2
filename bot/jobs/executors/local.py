"""An executor on this machine: a queue that is fair to farmers, and a child process that scans.

A file that crashes or hangs a decoder costs that child its life, and nobody else their answer.
"""

import asyncio
import logging
import multiprocessing
import os
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path

from bot.config.settings import Settings
from bot.jobs.executors import child
from bot.jobs.executors.requests import Outcome, ScanRequest
from inference.errors import MediaError
from inference.models.registry import ModelPaths
from inference.result import Kind

log = logging.getLogger(__name__)
_SPAWN = multiprocessing.get_context("spawn")
_HANG_SECONDS = {"photo": 120, "clip": 1800}


@dataclass(frozen=True)
class _Waiting:
    job_id: int
    task: child.Task
    outcome: asyncio.Future[Outcome]


class LocalExecutor:
    def __init__(self, settings: Settings, kind: Kind) -> None:
        self.seconds = _HANG_SECONDS[kind]
        """A job that takes longer has hung."""
        self.ready, self.pid = False, 0
        self.capacity = 1
        """How many requests the child does at once."""
        self._settings, self._kind = settings, kind
        self._progress = _SPAWN.Value("d", 0.0, lock=False)
        self._pool: ProcessPoolExecutor | None = None
        self._free = asyncio.Lock()
        self._queues: dict[int, deque[_Waiting]] = {}
        self._working: list[int] = []
        self._runner: asyncio.Task[None] | None = None

    async def start(self) -> None:
        async with self._free:
            await self._living_pool()
        self.ready = True

    async def run(
        self,
        job_id: int,
        farmer_id: int,
        request: ScanRequest,
        path: Path,
        stem: Path,
        models: ModelPaths | None = None,
    ) -> Outcome:
        task = child.Task(request, path, stem, models or self._settings.registry.live_paths())
        waiting = _Waiting(job_id, task, asyncio.get_running_loop().create_future())
        self._queues.setdefault(farmer_id, deque()).append(waiting)
        if self._runner is None or self._runner.done():
            self._runner = asyncio.create_task(self._empty_queues())
        return await waiting.outcome

    def progress(self, job_id: int) -> float | None:
        return self._progress.value if job_id in self._working else None

    async def stop(self) -> None:
        if self._runner:
            self._runner.cancel()
        self._kill()

    async def _empty_queues(self) -> None:
        async with self._free:
            while batch := self._next_batch():
                try:
                    await self._do(batch)
                except Exception as error:  # The models cannot be loaded.
                    for waiting in batch:
                        if not waiting.outcome.done():
                            waiting.outcome.set_exception(error)

    def _next_batch(self) -> list[_Waiting]:
        """One request from each farmer in turn, so that a heavy user starves nobody."""
        batch: list[_Waiting] = []
        while self._queues and len(batch) < self.capacity:
            queue = self._queues.pop(farmer_id := next(iter(self._queues)))
            if not (waiting := queue.popleft()).outcome.cancelled():
                batch.append(waiting)
            if queue:
                self._queues[farmer_id] = queue
        return batch

    async def _do(self, batch: list[_Waiting]) -> None:
        pool = await self._living_pool()
        self._progress.value, self._working = 0, [waiting.job_id for waiting in batch]
        try:
            running = pool.submit(child.fulfil, [waiting.task for waiting in batch])
            outcomes = await asyncio.wait_for(asyncio.wrap_future(running), self.seconds)
        except (BrokenProcessPool, TimeoutError) as error:
            log.error("Jobs %s crashed or hung the scanner (%r).", self._working, error)
            self._kill()
            if len(batch) > 1:  # Only one at a time shows whose file it was.
                for waiting in batch:
                    await self._do([waiting])
                return
            broken = MediaError("I could not get through this file. Send another one.")
            outcomes = [Outcome(refusal=(broken.sentence, {}))]
        finally:
            self._working = []
        for waiting, outcome in zip(batch, outcomes, strict=True):
            if not waiting.outcome.cancelled():
                waiting.outcome.set_result(outcome)

    def _kill(self) -> None:
        for process in multiprocessing.active_children():
            if process.pid == self.pid:
                process.kill()
        if self._pool:
            self._pool.shutdown(wait=False, cancel_futures=True)
        self._pool = None

    async def _living_pool(self) -> ProcessPoolExecutor:
        if self._pool and any(x.pid == self.pid for x in multiprocessing.active_children()):
            return self._pool
        self._kill()
        self._pool = pool = ProcessPoolExecutor(1, _SPAWN, child.join_parent, (self._progress,))
        self.pid = await asyncio.wrap_future(pool.submit(os.getpid))
        try:
            loading = pool.submit(child.load, self._settings, self._kind)
            self.capacity = await asyncio.wrap_future(loading)
        except BaseException:
            self._kill()
            raise
        return pool
