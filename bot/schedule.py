"""Work that runs by the clock. A run missed while the server was down happens once at start."""

import time
from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import partial

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.base import BaseTrigger
from cronsim import CronSim

from bot.chat.advice import NO_PROBLEM
from bot.chat.metrics import metric_report
from bot.chat.reports import send_digest
from bot.service import Service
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
    await service.at_desk(lambda desk: desk.tell_admins(lambda: metric_report(desk.db, last_run)))


async def send_digests(service: Service, last_run: float) -> None:
    since = max(last_run, time.time() - 7 * 86400)
    for farmer_id in await service.store.read(tallies.digest_readers, since, NO_PROBLEM):
        await service.at_desk(partial(send_digest, farmer_id=farmer_id))


async def start_scheduler(service: Service) -> AsyncIOScheduler:
    settings = service.settings
    chores: dict[str, tuple[str, Chore]] = {
        "report": (settings.report_cron, report_metrics),
        "digest": (settings.digest_cron, send_digests),
    }
    scheduler = AsyncIOScheduler(job_defaults={"misfire_grace_time": None, "coalesce": True})
    for name, (line, chore) in chores.items():
        key, trigger = f"last_{name}", Crontab(line)
        last_run = await service.store.read(state.get, key)
        if last_run is None:
            await service.store.write(state.put, key, last_run := time.time())
        last = datetime.fromtimestamp(last_run, scheduler.timezone)
        due = trigger.get_next_fire_time(last, last)
        scheduler.add_job(_run, trigger, (service, key, chore), next_run_time=due)
    scheduler.start()
    return scheduler


async def _run(service: Service, key: str, chore: Chore) -> None:
    started = time.time()
    await chore(service, await service.store.read(state.get, key))
    await service.store.write(state.put, key, started)
