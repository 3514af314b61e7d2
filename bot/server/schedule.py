"""The chores that run by the clock."""

import asyncio
import os
import sys
import time
from functools import partial

from bot.chat.context import Context
from bot.chat.handlers import models
from bot.chat.handlers.reports import send_digest, send_metrics
from bot.config.settings import PREFIX
from bot.content.names import NO_PROBLEM
from bot.jobs.service import Service
from bot.server.retention import trim_media
from bot.server.timers import every, on_crontab
from inference.models.promotion import DECISIONS
from storage import jobs, tallies


async def run_chores(service: Service) -> None:
    settings = service.settings
    # After an upgrade brings new base weights, what was learnt is learnt again at once.
    relearn = await asyncio.to_thread(settings.registry.needs_relearning)
    await asyncio.gather(
        on_crontab(service, "report", settings.report_cron, report_metrics),
        on_crontab(service, "digest", settings.digest_cron, send_digests),
        on_crontab(service, "retrain", settings.retrain_cron, retrain, at_once=relearn),
        every(30 * 60, service, free_disk),
    )


async def report_metrics(service: Service, last_run: float) -> None:
    await service.commit(send_metrics, last_run)


async def retrain(service: Service, _last_run: float) -> None:
    """In a process of its own, which frees its memory and cannot take the server down."""
    settings = service.settings
    given = {
        "data": settings.data,
        "device": settings.device,
        "large_models": settings.large_models,
        "log_format": settings.log_format,
        "reference": settings.reference or "",
    }
    env = os.environ | {PREFIX + name.upper(): str(value) for name, value in given.items()}
    command = (sys.executable, "-P", "-m", "bot", "retrain", "--json")
    process = await asyncio.create_subprocess_exec(
        *command, env=env, stdout=asyncio.subprocess.PIPE
    )
    try:
        output, _ = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
    decisions = DECISIONS.validate_json(output) if process.returncode == 0 else None
    await service.commit(Context.tell_admins, partial(models.outcome, decisions))


async def send_digests(service: Service, last_run: float) -> None:
    since = max(last_run, time.time() - 7 * 86400)
    for farmer_id in await service.store.read(tallies.digest_readers, since, NO_PROBLEM):
        await service.commit(send_digest, farmer_id)


async def free_disk(service: Service) -> None:
    needed = {job.source for job in await service.store.read(jobs.pending)}
    await asyncio.to_thread(service.media.clear_abandoned_uploads, needed)
    if service.settings.media_gb:
        await asyncio.to_thread(trim_media, service.settings)
