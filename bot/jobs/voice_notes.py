"""The steps of the job that stores a farmer's voice note."""

import asyncio
from pathlib import Path

from bot.chat.context import Context
from bot.jobs.service import Service
from inference.files import flush
from inference.media import voice
from storage import case_messages, erasures, jobs
from storage.jobs import Job


async def keep(service: Service, job: Job, fetched: Path, stem: str) -> None:
    target = service.media.path(stem + voice.ENDING)
    seconds = await asyncio.to_thread(voice.convert, fetched, target)
    await asyncio.to_thread(flush, target, target.parent)
    await service.commit(_store, job, stem, seconds)


def drop_if_refused(context: Context, job: Job) -> None:
    case_messages.drop_unstored_voice(context.db, job.id)


def _store(context: Context, job: Job, stem: str, seconds: float) -> None:
    if not case_messages.store_voice(context.db, job.id, stem, seconds):
        erasures.add(context.db, stem)
    jobs.finish(context.db, job.id)
