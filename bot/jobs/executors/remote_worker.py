"""`paddyscan worker`: runs a server's requests in this machine's own executors."""

import asyncio
import itertools
import logging
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from taskiq.receiver import Receiver

from bot.config.settings import Settings
from bot.jobs.executors.broker import (
    ALIVE_SECONDS,
    ENDINGS,
    TASK,
    Broker,
    RedisError,
    Ticket,
    model_key,
    workers_key,
)
from bot.jobs.executors.local import LocalExecutor
from bot.jobs.executors.remote import Reply
from bot.jobs.stopping import DRAIN_SECONDS, stop_signal
from inference import outputs
from inference.models.registry import ModelPaths
from inference.result import KINDS, Kind

log = logging.getLogger(__name__)


async def work(settings: Settings) -> None:
    stop = stop_signal()
    with tempfile.TemporaryDirectory(prefix="paddyscan-") as folder:
        async with asyncio.TaskGroup() as group:
            for kind in KINDS:
                group.create_task(RemoteWorker(settings, kind, Path(folder)).run(stop))


class RemoteWorker:
    def __init__(self, settings: Settings, kind: Kind, folder: Path) -> None:
        self._kind, self._folder = kind, folder
        self._executor, self._broker = LocalExecutor(settings, kind), Broker(settings, kind)
        self._numbers = itertools.count()

        async def scan(ticket: Ticket) -> None:
            await self._take(ticket)

        self._broker.queue.register_task(scan, TASK)

    async def run(self, stop: asyncio.Event) -> None:
        try:
            await self._executor.start()
            log.info("Ready for %ss.", self._kind)
            await self._listen(stop)
        finally:
            await self._executor.stop()
            await self._broker.close()

    async def _listen(self, stop: asyncio.Event) -> None:
        # A second batch of photos is fetched while the first is scanned.
        at_once = 2 * self._executor.capacity if self._kind == "photo" else 1
        presence = asyncio.create_task(self._heartbeat(workers_key(self._kind), -1))
        while not stop.is_set():
            try:
                await Receiver(
                    self._broker.queue, max_async_tasks=at_once, wait_tasks_timeout=DRAIN_SECONDS
                ).listen(stop)
            except* RedisError as errors:
                log.warning("The broker is away: %s", errors.exceptions[0])
                await asyncio.sleep(1)
        presence.cancel()

    async def _take(self, ticket: Ticket) -> None:
        redis, claim, number = self._broker.redis, ticket.key("claim"), next(self._numbers)
        # The server repeats requests that nobody has claimed, so this one may be a copy.
        if not await redis.exists(ticket.key("input")):
            return
        if not await redis.set(claim, 0, ex=ALIVE_SECONDS, nx=True):
            return
        heartbeat = asyncio.create_task(self._heartbeat(claim, number))
        folder = self._folder / f"{self._kind}-{number}"
        try:
            reply = await self._scan(ticket, number, folder)
            await self._broker.append(ticket.key("reply"), reply.model_dump_json().encode())
            await self._broker.drop([ticket.key("input")])
        finally:
            heartbeat.cancel()
            shutil.rmtree(folder, ignore_errors=True)

    async def _scan(self, ticket: Ticket, number: int, folder: Path) -> Reply:
        path, stem = folder / "input", folder / "out"
        models = ModelPaths(
            await self._model(ticket.photo_model), await self._model(ticket.clip_model)
        )
        await self._broker.get(ticket.key("input"), path)
        outcome = await self._executor.run(number, 0, ticket.request, path, stem, models)
        if outcome.fault == "disk_full":  # With no reply, the request goes to another worker.
            raise OSError("This worker's temporary folder is full.")
        files = {x: file for x in ENDINGS if (file := outputs.named(stem, x)).exists()}
        for ending, file in files.items():
            await self._broker.put(ticket.key(ending), file)
        return Reply(outcome=outcome, endings=frozenset(files))

    async def _model(self, version: str) -> Path:
        path = self._folder / f"{version}.safetensors"
        if not path.exists():
            await self._broker.get(model_key(version), path)
        return path

    async def _heartbeat(self, key: str, job: int) -> None:
        while True:
            with suppress(RedisError):
                await self._broker.redis.set(
                    key, self._executor.progress(job) or 0, ex=ALIVE_SECONDS
                )
            await asyncio.sleep(1)
