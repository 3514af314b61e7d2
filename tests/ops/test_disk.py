import io
import os
import subprocess
import time

import aiohttp
import pytest

from bot.retraining import examples
from bot.server import watchdog
from bot.server.retention import trim_media
from tests.support import toys
from tests.support.bot_api import Person
from tests.support.chat import ADMIN, photo_result, words
from tests.support.processes import query


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk]).returncode:
        pytest.skip("needs the right to mount a small file system")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(disk):
    with pytest.raises(OSError, match="No space"):
        (disk / "filler").write_bytes(bytes(2**23))


async def test_a_full_disk_delays_answers_and_loses_none(serve, api, rina, small_disk, caplog):
    async def fill_the_disk():
        fill(small_disk)

    async with (
        serve(data=small_disk) as server,
        aiohttp.ClientSession(f"http://127.0.0.1:{server.port}") as http,
    ):
        card = await rina.shows(toys.photo("brown_spot"))
        api.faults["getFile"].append(fill_the_disk)
        rina.upload(toys.photo("healthy"))
        await api.until(lambda: "No space" in caplog.text)
        rina.press(card, 0)
        await api.until(lambda: "disk is full" in caplog.text)
        refused = await http.post("/api/scans", data={"file": io.BytesIO(toys.photo("healthy"))})
        assert refused.status == 507 and "cannot store" in (await refused.json())["error"]
        assert api.updates and not rina.unread()
        (small_disk / "filler").unlink()
        assert (await rina.reads()).text.startswith("Healthy")
        await api.until(lambda: "You confirmed" in card.text)
        assert query(small_disk, "SELECT state FROM jobs") == [("done",), ("done",)]


def test_retention_deletes_the_oldest_and_keeps_what_is_needed(farmer, context):
    cards = [farmer.scans(photo_result("hispa")) for _ in range(6)]
    farmer.taps(cards[0], 0)
    farmer.taps(cards[1], "Ask an expert")
    context.db.execute("DELETE FROM outbox")
    stems = [row[0] for row in context.db.execute("SELECT stem FROM scans ORDER BY id")]
    for age, stem in enumerate(reversed(stems)):
        for path in context.media.files(stem):
            os.truncate(path, 10**6)
            os.utime(path, (0, time.time() - age * 86400))

    def left_within(gigabytes):
        trim_media(context.settings.model_copy(update={"media_gb": gigabytes}))
        return [len(context.media.files(stem)) for stem in stems]

    assert left_within(0.02) == [3, 3, 3, 3, 3, 3]
    assert left_within(0.014) == [1, 3, 0, 3, 3, 3]
    assert left_within(0.001) == [1, 3, 0, 0, 0, 3]
    assert [case.path.exists() for case in examples.photo_cases(context.db, context.media)] == [
        True
    ]
    assert "Hispa: 6" in words(farmer.says("/report"))


async def test_a_case_whose_pictures_are_gone_still_works(server, rina):
    card = await rina.shows(toys.photo("brown_spot"))
    for path in server.service.media.path("1").iterdir():
        path.unlink()
    await rina.taps(card, None, "boxes:1")
    assert "no longer have this photo" in (await rina.reads()).text
    await rina.taps(card, None, "add:1")
    await rina.reads()
    assert (await rina.shows(toys.photo("brown_spot", 1001))).text.startswith("Brown spot")
    assert query(server.service.settings.data, "SELECT case_id FROM scans") == [(1,), (1,)]


async def test_admins_hear_of_a_full_disk_though_nothing_can_be_stored(
    serve, api, small_disk, monkeypatch
):
    monkeypatch.setattr(watchdog, "CHECK_SECONDS", 0.05)
    admin = Person(api, ADMIN)
    async with serve(data=small_disk):
        await admin.says("/help")
        fill(small_disk)
        assert "No space left" in (await admin.reads()).text
        (small_disk / "filler").unlink()
        assert "answered again" in (await admin.reads()).text


async def test_a_job_waits_for_a_read_only_media_folder(serve, api, rina, small_disk, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/media").symlink_to(small_disk)
    async with serve():
        await rina.shows(toys.photo("healthy"))
        subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
        rina.upload(toys.photo("brown_spot"))
        assert "Read-only" in (await Person(api, ADMIN).reads()).text
        assert not rina.unread()
        subprocess.run(["mount", "-o", "remount,rw", small_disk], check=True)
        assert "Brown spot" in (await rina.reads()).text
