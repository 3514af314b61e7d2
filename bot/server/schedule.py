"""The chores that run by the clock."""

import asyncio
import time
from functools import partial

from bot.chat import replies
from bot.chat.handlers import follow_ups
from bot.chat.handlers.reports import send_digest, send_metrics
from bot.content.names import NO_PROBLEM
from bot.content.overrides import Follower
from bot.jobs import broadcasting, retraining
from bot.jobs.service import Service
from bot.server.retention import trim_media
from bot.server.timers import every, on_crontab
from storage import jobs, tallies


async def run_chores(service: Service, content: Follower) -> None:
    settings = service.settings
    # After an upgrade brings new base weights, what was learnt is learnt again at once.
    relearn = await asyncio.to_thread(settings.registry.needs_relearning)
    await asyncio.gather(
        on_crontab(service, "report", settings.report_cron, report_metrics),
        on_crontab(service, "digest", settings.digest_cron, send_digests),
        on_crontab(service, "retrain", settings.retrain_cron, retrain, at_once=relearn),
        every(10, partial(asyncio.to_thread, content.refresh)),
        every(10 * 60, partial(service.commit, follow_ups.ask_those_due)),
        every(10 * 60, partial(service.commit, replies.drop_loose)),
        every(broadcasting.PAUSE_SECONDS, partial(broadcasting.post_next_batch, service)),
        every(30 * 60, partial(free_disk, service)),
    )


async def report_metrics(service: Service, last_run: float) -> None:
    await service.commit(send_metrics, last_run)


async def retrain(service: Service, _last_run: float) -> None:
    await retraining.retrain(service)


async def send_digests(service: Service, last_run: float) -> None:
    since = max(last_run, time.time() - 7 * 86400)
    for farmer_id in await service.store.read(tallies.digest_readers, since, NO_PROBLEM):
        await service.commit(send_digest, farmer_id)


async def free_disk(service: Service) -> None:
    needed = {job.source for job in await service.store.read(jobs.pending)}
    await asyncio.to_thread(service.media.clear_abandoned_uploads, needed)
    if service.settings.media_gb:
        await asyncio.to_thread(trim_media, service.settings)
