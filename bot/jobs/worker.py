"""Works through the stored jobs. Each can safely run again after a crash."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, closing, nullcontext
from pathlib import Path
from typing import Protocol

from bot.cases.log import load
from bot.chat import documents, intake
from bot.chat.context import API, WEB, Context
from bot.chat.messages import Attachment, Message
from bot.chat.turn import Turn
from bot.content.language import _, speaking
from bot.content.names import picture_words
from bot.jobs.executors.pair import Executors
from bot.jobs.service import Service, Tasks, until_stored
from inference import outputs
from inference.errors import MediaError
from inference.files import flush
from storage import cases, farmers, jobs, scans
from storage.database import connect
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
        self._service = service
        self._executors = executors
        self._channels = channels | dict.fromkeys((WEB, API), Uploads(service))
        self._exporting = asyncio.Semaphore(1)
        self.tasks = Tasks()

    async def run(self) -> None:
        store, newest = self._service.store, 0
        self.tasks.start(self._answer_open_cases(None))
        while True:
            change = store.next_change()
            for job in await store.read(jobs.pending, newest):
                newest = job.id
                self.tasks.start(self._do(job))
            await change.wait()

    async def _do(self, job: Job) -> None:
        media = self._service.media
        farmer = await self._service.store.read(farmers.get, job.farmer_id)
        channel = self._channels.get(farmer.channel)
        if channel is None:  # A Telegram job waits until the token is set again.
            return
        stem = await until_stored(lambda: asyncio.to_thread(media.new_stem, farmer.id))
        with speaking(farmer.language):
            try:
                async with channel.working(job, lambda: self._executors.clips.progress(job.id)):
                    await until_stored(lambda: self._attempt(job, channel, stem))
            except MediaError as error:
                await self._fail(job, stem, str(error), _(error.sentence, **error.values))
            except Exception:
                log.exception("Job %s failed.", job.id)
                apology = _("Something went wrong on my side. Please try again later.")
                await self._fail(job, stem, CRASHED, apology)
        if job.task == "scan":
            channel.file_of(job).unlink(missing_ok=True)
        await self._answer_open_cases(farmer.id)

    async def _attempt(self, job: Job, channel: Channel, stem: str) -> None:
        if job.task == "scan":
            await self._scan(job, channel, stem)
        elif job.task == "boxes":
            await self._draw_boxes(job, stem)
        else:
            async with self._exporting:
                messages = await asyncio.to_thread(self._write_document, job)
            await self._finish(job, *messages)

    async def _scan(self, job: Job, channel: Channel, stem: str) -> None:
        await channel.fetch(job)
        path, target = channel.file_of(job), self._service.media.path(stem)
        result = await self._executors.scan(job.id, job.farmer_id, path, target, picture_words())
        await asyncio.to_thread(flush, *outputs.written(target).values(), target.parent)
        await self._finish(
            job, store=lambda context: intake.record_scan(context, job, stem, result)
        )
        meters, seconds = self._service.meters, time.time() - job.created
        meters.scans.labels(result.kind, result.verdict).inc()
        meters.seconds.labels(result.kind).observe(seconds)
        facts = {"job": job.id, "kind": result.kind, "verdict": result.verdict, "seconds": seconds}
        log.info("Job %(job)s: %(kind)s, %(verdict)s, %(seconds).2f s.", facts, extra=facts)

    async def _draw_boxes(self, job: Job, stem: str) -> None:
        store, media = self._service.store, self._service.media
        case = await store.read(load, job.case_id)
        assert case
        labels = list(case.state.findings)
        photos = [
            x for x in await store.read(scans.of_case, case.id) if x.result["kind"] == "photo"
        ]
        best = max(
            photos, key=lambda x: max((x.result["scores"].get(y, 0) for y in labels), default=0)
        )
        clean, name = media.path(best.stem + outputs.CLEAN_PHOTO), stem + outputs.LABELLED_PHOTO
        if not clean.exists():
            raise MediaError("I no longer have this photo. Send it again.")
        count = await self._executors.draw_boxes(
            job.id, job.farmer_id, clean, media.path(stem), labels, picture_words()
        )
        if count:
            picture = Attachment(kind="photo", name=name, temporary=True)
            message = Message(text=_("Marks found: {count}", count=count), attachment=picture)
        else:
            message = Message(text=_("I cannot point to single marks in this photo."))
        await self._finish(job, message)

    def _write_document(self, job: Job) -> list[Message]:
        service = self._service
        with closing(connect(service.store.path)) as db:
            return documents.write(Context(db, service.media, service.settings), job)

    async def _fail(self, job: Job, stem: str, error: str, told: str) -> None:
        self._service.media.remove(stem)
        self._service.meters.failures.labels("fault" if error == CRASHED else "refused").inc()
        await self._finish(job, Message(text=told), error=error)

    async def _finish(
        self,
        job: Job,
        *messages: Message,
        store: Callable[[Context], object] | None = None,
        error: str | None = None,
    ) -> None:
        def finish(context: Context) -> None:
            if jobs.get(context.db, job.id) is None:  # They asked to be forgotten meanwhile.
                context.media.erase(job.farmer_id)
                return
            if store:
                store(context)
            jobs.finish(context.db, job.id, error)
            turn = Turn(context, farmers.get(context.db, job.farmer_id), job.chat, job.reply_to)
            for message in messages:
                turn.say(message)

        await until_stored(lambda: self._service.transact(finish))

    async def _answer_open_cases(self, farmer_id: int | None) -> None:
        ready = await self._service.store.read(cases.scanned_but_open, farmer_id)
        await asyncio.gather(*map(self._answer, ready))

    async def _answer(self, case_id: int) -> None:
        def answer(context: Context) -> float | None:
            return intake.answer_if_ready(context, case_id)

        while wait := await until_stored(lambda: self._service.transact(answer)):
            await asyncio.sleep(wait)
