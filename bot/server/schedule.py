"""Work that runs by the clock. A run missed while the server was down happens once at start."""

import asyncio
import os
import sys
import time
from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import partial

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.base import BaseTrigger
from cronsim import CronSim

from bot.chat.handlers import models
from bot.chat.handlers.reports import send_digest, send_metrics
from bot.config.settings import PREFIX
from bot.content.names import NO_PROBLEM
from bot.jobs.service import Service, until_stored
from bot.server.retention import trim_media
from inference.models.promotion import DECISIONS
from storage import state, tallies

Chore = Callable[[Service, float], Awaitable[None]]
"""Is given the time of its last run."""


class Crontab(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own reading differs from cron's: it counts weekdays from Monday."""

    def __init__(self, line: str) -> None:
        self.line = line

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime:
        return next(CronSim(self.line, previous or now))


async def report_metrics(service: Service, last_run: float) -> None:
    await service.transact(partial(send_metrics, since=last_run))


async def retrain(service: Service, _last_run: float) -> None:
    """In a process of its own, which frees its memory and cannot take the server down."""
    settings = service.settings
    given = {
        "data": settings.data,
        "device": settings.device,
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
    await service.transact(lambda context: context.tell_admins(lambda: models.outcome(decisions)))


async def send_digests(service: Service, last_run: float) -> None:
    since = max(last_run, time.time() - 7 * 86400)
    for farmer_id in await service.store.read(tallies.digest_readers, since, NO_PROBLEM):
        await service.transact(partial(send_digest, farmer_id=farmer_id))


async def start_scheduler(service: Service) -> AsyncIOScheduler:
    settings = service.settings
    chores: dict[str, tuple[str, Chore]] = {
        "report": (settings.report_cron, report_metrics),
        "digest": (settings.digest_cron, send_digests),
        "retrain": (settings.retrain_cron, retrain),
    }
    scheduler = AsyncIOScheduler(job_defaults={"misfire_grace_time": None, "coalesce": True})
    for name, (line, chore) in chores.items():
        key, trigger = f"last_{name}", Crontab(line)
        last_run = await service.store.read(state.get, key)
        if last_run is None:
            await service.store.write(state.put, key, last_run := time.time())
        last = datetime.fromtimestamp(last_run, scheduler.timezone)
        due = trigger.get_next_fire_time(last, last)
        if chore is retrain and settings.registry.needs_relearning():
            due = last  # New base weights have come, so what was learnt is learnt again now.
        scheduler.add_job(_run, trigger, (service, key, chore), next_run_time=due)
    if settings.media_gb:
        now = datetime.now(scheduler.timezone)
        scheduler.add_job(trim_media, "interval", (settings,), minutes=30, next_run_time=now)
    scheduler.start()
    return scheduler


async def _run(service: Service, key: str, chore: Chore) -> None:
    started = time.time()
    await chore(service, await service.store.read(state.get, key))
    await until_stored(lambda: service.store.write(state.put, key, started))
