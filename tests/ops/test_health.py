"""Health means that a scan would be answered, and the admins hear when that changes."""

import io
import os
import signal

import pytest

from bot.jobs import health
from bot.jobs.executors import local
from bot.server import watchdog
from inference.errors import InputError
from tests.support import toys
from tests.support.bot_api import Person
from tests.support.chat import ADMIN
from tests.support.waiting import until


@pytest.fixture(autouse=True)
def _quick_checks(monkeypatch):
    monkeypatch.setattr(watchdog, "CHECK_SECONDS", 0.05)


async def test_jobs_wait_for_a_missing_media_folder_and_the_admins_are_told(
    server, http, api, rina, tmp_path
):
    media, admin = tmp_path / "data/media", Person(api, ADMIN)
    assert (await http.get("/healthz")).status == 200
    away = media.rename(tmp_path / "away")
    rina.upload(toys.photo("healthy"))
    warning = (await admin.reads()).text
    assert "cannot be answered" in warning and f"{media}: No such file" in warning
    assert (await http.get("/healthz")).status == 503
    refused = await http.post("/api/scans", data={"file": io.BytesIO(toys.photo("healthy"))})
    assert refused.status == 507 and not rina.unread()

    away.rename(media)
    assert "answered again" in (await admin.reads()).text
    assert (await http.get("/healthz")).status == 200
    assert "Healthy" in (await rina.reads()).text
    assert not admin.unread()


async def test_recovery_is_announced_after_a_restart(serve, api, tmp_path):
    admin = Person(api, ADMIN)
    async with serve():
        (tmp_path / "data/incoming").rmdir()
        assert "cannot be answered" in (await admin.reads()).text
    async with serve():
        assert "answered again" in (await admin.reads()).text


async def test_a_media_folder_that_leads_nowhere_is_named_at_the_start(serve, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/media").symlink_to(tmp_path / "unplugged")
    with pytest.raises(InputError, match="data/media"):
        async with serve():
            pass


async def test_an_executor_that_cannot_load_is_unhealthy_until_it_can(
    server, executors, rina, monkeypatch
):
    await executors.start()
    monkeypatch.setattr(local, "RELOAD_SECONDS", 0.05)
    with monkeypatch.context() as patch:
        patch.setattr(local.child, "load", os.stat)  # Any function that fails in the child.
        os.kill(executors.photos.pid, signal.SIGKILL)
        assert "on my side" in (await rina.shows(toys.photo("healthy"))).text
        assert "not loaded" in await health.problem(server.service, executors)
    await until(lambda: executors.ready)
    assert await health.problem(server.service, executors) is None
