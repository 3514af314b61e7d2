"""Works through the stored jobs. Each can safely run again after a crash."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Protocol

from bot.chat import intake
from bot.chat.context import API, WEB
from bot.chat.messages import Message
from bot.content.language import _, speaking
from bot.content.names import picture_words
from bot.jobs import steps
from bot.jobs.executors.pair import Executors
from bot.jobs.service import Service, Tasks
from inference import outputs
from inference.errors import MediaError
from inference.files import flush
from inference.result import ClipResult, PhotoResult
from storage import cases, jobs
from storage.jobs import Job

log = logging.getLogger(__name__)
Progress = Callable[[], float | None]
CRASHED = "internal error"


class Channel(Protocol):
    def file_of(self, job: Job) -> Path:
        """In the incoming folder."""

    async def fetch(self, job: Job) -> None:
        """Puts the job's file in its place."""

    def working(self, job: Job, progress: Progress) -> AbstractAsyncContextManager[object]:
        """Shows the farmer that the job is being worked on."""


class Uploads:
    """The page and the API store a file before they make its job."""

    def __init__(self, service: Service) -> None:
        self._media = service.media

    def file_of(self, job: Job) -> Path:
        return self._media.incoming(job.source)

    async def fetch(self, job: Job) -> None:
        pass

    def working(self, job: Job, progress: Progress) -> AbstractAsyncContextManager[object]:
        return nullcontext()


class Worker:
    def __init__(
        self, service: Service, executors: Executors, channels: dict[str, Channel]
    ) -> None:
        self._service, self._executors = service, executors
        self._channels = channels | dict.fromkeys((WEB, API), Uploads(service))
        self._writing = asyncio.Semaphore(1)
        self.tasks = Tasks()

    async def run(self) -> None:
        store, newest = self._service.store, 0
        ways = {"scan": self._scan, "boxes": self._draw_boxes, "voice": self._keep_voice}
        self.tasks.start(self._answer_open_cases(None))
        while True:
            change = store.next_change()
            for job, farmer in await store.read(jobs.pending_with_farmers, newest):
                newest = job.id
                # A Telegram job waits until the token is set again.
                if channel := self._channels.get(farmer.channel):
                    with speaking(farmer.language):  # The task keeps the language.
                        self.tasks.start(ways.get(job.task, self._write_document)(job, channel))
            await change.wait()

    async def _scan(self, job: Job, channel: Channel) -> None:
        """The way of a photo or a clip: fetch, scan, store, answer."""
        service, path = self._service, channel.file_of(job)
        async with self._holding(job, path), self._working_on(job, channel) as stem:
            target = service.media.path(stem)
            async for attempt in service.attempts():
                with attempt:
                    service.media.check()
                    await channel.fetch(job)
                    result = await self._executors.scan(
                        job.id, job.farmer_id, path, target, picture_words()
                    )
                    await asyncio.to_thread(flush, *outputs.written(target).values(), target.parent)
            await service.commit(steps.store_scan, job, stem, result)
            self._count(job, result)
        await self._answer_open_cases(job.farmer_id)

    async def _keep_voice(self, job: Job, channel: Channel) -> None:
        service, path = self._service, channel.file_of(job)
        async with self._holding(job, path), self._working_on(job, channel) as stem:
            target = service.media.path(stem)
            async for attempt in service.attempts():
                with attempt:
                    await channel.fetch(job)
                    seconds = await self._executors.convert_voice(
                        job.id, job.farmer_id, path, target
                    )
                    await asyncio.to_thread(flush, *service.media.files(stem), target.parent)
            await service.commit(steps.store_voice, job, stem, seconds)
        await service.commit(steps.drop_refused_voice, job)

    async def _draw_boxes(self, job: Job, channel: Channel) -> None:
        service = self._service
        async with self._working_on(job, channel) as stem:
            async for attempt in service.attempts():
                with attempt:
                    photo, labels = await service.store.read(
                        steps.photo_to_mark, service.media, job
                    )
                    count = await self._executors.draw_boxes(
                        job.id,
                        job.farmer_id,
                        photo,
                        service.media.path(stem),
                        labels,
                        picture_words(),
                    )
            await service.commit(steps.finish, job, stem, [steps.marks_message(stem, count)])

    async def _write_document(self, job: Job, channel: Channel) -> None:
        """An export or a report: one at a time, off the server's own connection."""
        service = self._service
        async with self._working_on(job, channel) as stem:
            async for attempt in service.attempts():
                with attempt:
                    async with self._writing:
                        messages = await asyncio.to_thread(steps.write_document, service, job)
            await service.commit(steps.finish, job, stem, messages)

    @asynccontextmanager
    async def _holding(self, job: Job, path: Path) -> AsyncIterator[None]:
        """The file as it was sent goes when its job ends or is erased, but outlasts a shutdown."""
        self._service.eraser.uploads[job.id] = path
        yield
        path.unlink(missing_ok=True)
        del self._service.eraser.uploads[job.id]

    @asynccontextmanager
    async def _working_on(self, job: Job, channel: Channel) -> AsyncIterator[str]:
        """Gives a stem for the job's files and shows progress. A failure is told to the farmer."""
        service = self._service
        async for attempt in service.attempts():
            with attempt:
                stem = service.media.new_stem(job.farmer_id)
        try:
            async with channel.working(job, partial(self._executors.clips.progress, job.id)):
                yield stem
            return
        except MediaError as refusal:
            error, told = str(refusal), _(refusal.sentence, **refusal.values)
        except Exception:
            if await service.store.read(jobs.get, job.id):  # Erasing a job pulls its file away.
                log.exception("Job %s failed.", job.id)
            error, told = CRASHED, _("Something went wrong on my side. Please try again later.")
        with suppress(OSError):
            service.media.remove(stem)
        service.meters.failures.labels("fault" if error == CRASHED else "refused").inc()
        await service.commit(steps.finish, job, stem, [Message(text=told)], error)

    async def _answer_open_cases(self, farmer_id: int | None) -> None:
        ready = await self._service.store.read(cases.scanned_but_open, farmer_id)
        await asyncio.gather(*map(self._answer, ready))

    async def _answer(self, case_id: int) -> None:
        while wait := await self._service.commit(intake.answer_if_ready, case_id):
            await asyncio.sleep(wait)

    def _count(self, job: Job, result: PhotoResult | ClipResult) -> None:
        meters, seconds = self._service.meters, time.time() - job.created
        meters.scans.labels(result.kind, result.verdict).inc()
        meters.seconds.labels(result.kind).observe(seconds)
        facts = {"job": job.id, "kind": result.kind, "verdict": result.verdict, "seconds": seconds}
        log.info("Job %(job)s: %(kind)s, %(verdict)s, %(seconds).2f s.", facts, extra=facts)
