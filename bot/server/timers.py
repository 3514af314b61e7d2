"""Runs chores by the clock. A run that was missed while the server was down happens once."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import partial

from cronsim import CronSim
from sqlite_utils import Database

from bot.jobs.service import Service, until_stored
from storage import state

log = logging.getLogger(__name__)
Chore = Callable[[Service, float], Awaitable[None]]
"""Is given the time of its last run."""
POLL_SECONDS = 30.0
"""The clock is read this often, since it may be corrected while we wait."""
CLOCK_SLACK_SECONDS = 3600
"""A clock that is set back by less than this must not repeat a run."""


async def on_crontab(
    service: Service, name: str, line: str, chore: Chore, at_once: bool = False
) -> None:
    """A chore that fails is tried again at its next time, or at the next start."""
    store, key, tried = service.store, f"last_{name}", 0.0
    while True:
        last_run, now = await until_stored(lambda: store.write(_last_run, key)), time.time()
        since = last_run if _is_ahead(tried) else max(last_run, tried)
        if not at_once and (wait := next_time(line, since) - now) > 0:
            await asyncio.sleep(min(wait, POLL_SECONDS))
            continue
        tried, at_once = now, False
        if await _succeeds(chore(service, last_run)):
            await until_stored(partial(store.write, state.put, key, now))


async def every(seconds: float, chore: Callable[[], Awaitable[object]]) -> None:
    while True:
        await _succeeds(chore())
        await asyncio.sleep(seconds)


def next_time(line: str, after: float) -> float:
    """In local time as the system reckons it, whatever form TZ has."""
    times = CronSim(line, datetime.fromtimestamp(after))  # noqa: DTZ006
    # In the hour that comes twice when summer time ends, the first of them may be past.
    return next(x.timestamp() for x in times if x.timestamp() > after)


def _last_run(db: Database, key: str) -> float:
    """Counts from now on a first start, and after a clock that was ahead has been corrected."""
    last_run = state.get(db, key)
    if last_run is None or _is_ahead(last_run):
        state.put(db, key, last_run := time.time())
    return float(last_run)


def _is_ahead(moment: float) -> bool:
    return moment > time.time() + CLOCK_SLACK_SECONDS


async def _succeeds(chore: Awaitable[object]) -> bool:
    try:
        await chore
    except Exception:
        log.exception("A scheduled chore failed.")
        return False
    return True
