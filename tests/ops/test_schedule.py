import asyncio
import time
from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from bot.config.settings import Settings
from bot.jobs.service import Service
from bot.server import timers
from storage import state
from storage.database import connect
from tests.support.bot_api import Person
from tests.support.chat import ADMIN

DAY = 86400
MONDAY = datetime(2027, 1, 4, 12, tzinfo=UTC).timestamp()


@pytest.fixture
def zone(monkeypatch):
    def move_to(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield move_to
    monkeypatch.undo()
    time.tzset()


class Weekly:
    """A chore for Sundays, on a clock that the test sets."""

    def __init__(self):
        self.now, self.runs, self.fails, self._readings = MONDAY, [], False, 0

    def time(self):
        self._readings += 1
        return self.now

    async def chore(self, _service, last_run):
        self.runs.append((round((last_run - MONDAY) / DAY), round((self.now - MONDAY) / DAY)))
        assert not self.fails

    async def passes(self, *days):
        for day in days:
            self.now, enough = MONDAY + day * DAY, self._readings + 20
            while self._readings < enough:
                await asyncio.sleep(0.001)


@pytest.fixture
async def weekly(tmp_path, monkeypatch):
    service, weekly = Service(Settings(data=tmp_path)), Weekly()
    monkeypatch.setattr(timers, "time", SimpleNamespace(time=weekly.time))
    monkeypatch.setattr(timers, "POLL_SECONDS", 0)
    task = asyncio.create_task(timers.on_crontab(service, "x", "0 7 * * sun", weekly.chore))
    await weekly.passes(0)
    yield weekly
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
    service.store.close()


async def test_a_chore_runs_once_however_late(weekly):
    await weekly.passes(5, 7, 8, 30, 31)
    assert weekly.runs == [(0, 7), (7, 30)]


async def test_chores_go_on_after_a_clock_that_was_far_ahead(weekly):
    await weekly.passes(3650, 1, 2, 7)
    assert weekly.runs == [(0, 3650), (1, 7)]


async def test_a_failed_chore_waits_for_its_next_time_and_then_covers_both(weekly):
    weekly.fails = True
    await weekly.passes(7, 8)
    weekly.fails = False
    await weekly.passes(14)
    assert weekly.runs == [(0, 7), (0, 14)]


@pytest.mark.parametrize(
    ("name", "hour"), [("UTC+7", 14), ("Asia/Dhaka", 1), ("<+0530>-5:30", 1.5)]
)
def test_a_crontab_is_in_the_local_time_of_any_tz(zone, name, hour):
    zone(name)
    assert timers.next_time("0 7 * * tue", MONDAY) == MONDAY + (12 + hour) * 3600


def test_the_hour_that_comes_twice_runs_nothing_twice(zone):
    zone("Europe/Rome")
    second_two_fifteen = datetime(2027, 10, 31, 1, 15, tzinfo=UTC).timestamp()
    assert timers.next_time("30 2 * * *", second_two_fifteen) == second_two_fifteen + DAY + 900


async def test_a_report_missed_while_down_is_sent_late_and_once(serve, api, tmp_path, zone):
    zone("UTC+7")
    with closing(connect(tmp_path / "data/paddyscan.db")) as db:
        state.put(db, "last_report", time.time() - 20 * DAY)
    async with serve() as server:
        await api.until(lambda: api.sent)
        while await server.service.store.read(state.get, "last_report") < time.time() - DAY:
            await asyncio.sleep(0.01)
    async with serve():
        await Person(api, 101).says("/help")
    (report,) = (message for message in api.sent if message.chat == ADMIN)
    assert "last 20 days" in report.text
