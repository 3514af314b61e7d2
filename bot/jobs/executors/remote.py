"""An executor whose requests are run by `paddyscan worker` processes on any machine."""

import asyncio
import logging
import secrets
import time
from contextlib import suppress
from pathlib import Path
from weakref import WeakValueDictionary

from pydantic import BaseModel
from taskiq.exceptions import SendTaskError
from taskiq.kicker import AsyncKicker
from tenacity import before_sleep_log, retry, retry_if_exception_type, wait_exponential

from bot.config.settings import Settings
from bot.jobs.executors.broker import (
    ENDINGS,
    TASK,
    Broker,
    RedisError,
    Ticket,
    model_key,
    workers_key,
)
from bot.jobs.executors.requests import ScanOutcome, ScanRequest
from inference import outputs
from inference.models.registry import ModelPaths, version_of
from inference.result import Kind

log = logging.getLogger(__name__)
RESEND_SECONDS = 15
"""Taskiq takes back a dead worker's request only after minutes, so unclaimed ones are resent."""
_IN_FLIGHT = {"photo": (256, 16), "clip": (16, 2)}
"""The most requests in the broker: in all, to bound its memory, and from one farmer, to be fair."""


class Reply(BaseModel, frozen=True):
    outcome: ScanOutcome
    endings: frozenset[str]


class RemoteExecutor:
    def __init__(self, settings: Settings, kind: Kind) -> None:
        self.ready = False
        self._registry, self._kind, self._broker = settings.registry, kind, Broker(settings, kind)
        self._slots = asyncio.Semaphore(_IN_FLIGHT[kind][0])
        self._farmer_slots: WeakValueDictionary[int, asyncio.Semaphore] = WeakValueDictionary()
        self._progress: dict[int, float] = {}
        self._sending_models = asyncio.Lock()
        self._watch: asyncio.Task[None] | None = None

    async def start(self) -> None:
        self._watch = self._watch or asyncio.create_task(self._watch_workers())
        while not self.ready:
            await asyncio.sleep(0.1)

    async def run(
        self, job_id: int, farmer_id: int, request: ScanRequest, path: Path, stem: Path
    ) -> ScanOutcome:
        farmer_slots = self._farmer_slots.setdefault(
            farmer_id, asyncio.Semaphore(_IN_FLIGHT[self._kind][1])
        )
        async with farmer_slots, self._slots:
            return await self._attempt(job_id, request, path, stem)

    def progress(self, job_id: int) -> float | None:
        return self._progress.get(job_id)

    async def stop(self) -> None:
        if self._watch:
            self._watch.cancel()
        await self._broker.close()

    @retry(
        retry=retry_if_exception_type((RedisError, SendTaskError)),
        wait=wait_exponential(0.5, max=10),
        before_sleep=before_sleep_log(log, logging.WARNING),
    )
    async def _attempt(
        self, job_id: int, request: ScanRequest, path: Path, stem: Path
    ) -> ScanOutcome:
        models = self._registry.live_paths()
        ticket = Ticket(
            id=secrets.token_hex(16),
            request=request,
            photo_model=version_of(models.photo),
            clip_model=version_of(models.clip),
        )
        try:
            reply = await self._reply(job_id, ticket, path, models)
            for ending in reply.endings.intersection(ENDINGS):
                await self._broker.get(ticket.key(ending), outputs.named(stem, ending))
            return reply.outcome
        finally:
            self._progress.pop(job_id, None)
            with suppress(RedisError):  # They expire too.
                await self._broker.drop(ticket.file_keys)

    async def _reply(self, job_id: int, ticket: Ticket, path: Path, models: ModelPaths) -> Reply:
        redis, resend_at = self._broker.redis, 0.0
        while True:
            if time.monotonic() >= resend_at:
                await self._send(ticket, path, models)
                resend_at = time.monotonic() + RESEND_SECONDS
            if popped := await redis.blpop([ticket.key("reply")], 1):
                return Reply.model_validate_json(popped[1])
            if (share := await redis.get(ticket.key("claim"))) is not None:
                self._progress[job_id], resend_at = float(share), time.monotonic() + 0.5

    async def _send(self, ticket: Ticket, path: Path, models: ModelPaths) -> None:
        async with self._sending_models:
            for model in models:
                await self._broker.put(model_key(version_of(model)), model, replace=False)
        await self._broker.put(ticket.key("input"), path, replace=False)
        await AsyncKicker[[Ticket], None](TASK, self._broker.queue, {}).kiq(ticket)

    async def _watch_workers(self) -> None:
        while True:
            try:
                self.ready = bool(await self._broker.redis.exists(workers_key(self._kind)))
            except RedisError:
                self.ready = False
            await asyncio.sleep(1)
