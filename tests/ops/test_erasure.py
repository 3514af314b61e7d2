"""After /forget, no byte of the data folder tells of the farmer."""

import asyncio
import os
import random
import shutil
import signal
import sqlite3
from contextlib import closing, suppress

import aiohttp
import pytest
from filelock import FileLock

from bot.chat.messages import Attachment, Message
from bot.jobs import erasing
from storage import backups, database, erasures, farmers, traces
from storage.database import compact, connect, transaction
from tests.support import toys
from tests.support.bot_api import Person
from tests.support.processes import query
from tests.support.waiting import until

ACCOUNT = 7310552968
MARKS = (b"Rinamoni", b"secretplot", str(ACCOUNT).encode())


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr(erasing, "RETRY_SECONDS", 0.05)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def rina(api):
    return Person(api, ACCOUNT, name="Rinamoni")


async def farms(person, folder):
    """Returns all that tells of them, their pictures included."""
    await person.shows(toys.photo("brown_spot"))
    person.send(text="/field secretplot")
    while not (await person.reads()).buttons:
        pass
    pictures = [path.read_bytes()[-200:] for path in folder.glob("media/1/*")]
    assert pictures
    return [*MARKS, *pictures]


async def forgets(person):
    assert (await person.changes(await person.says("/forget"), 0)).text.endswith("is erased.")


def holding(folder, marks):
    """The files that hold a mark."""
    found = []
    for parent, _, names in os.walk(folder):
        # Closing a file drops this process's locks on it, and the server here is this process.
        for path in (f"{parent}/{name}" for name in names if not name.endswith("-shm")):
            with suppress(FileNotFoundError), open(path, "rb") as file:  # noqa: PTH123
                contents = file.read()
                found += [os.path.relpath(path, folder)] * any(x in contents for x in marks)
    return found


async def erased(folder, marks):
    with suppress(TimeoutError):
        await until(
            lambda: not (holding(folder, marks) or query(folder, "SELECT 1 FROM erasures")), 60
        )
    assert holding(folder, marks) == []


async def test_every_copy_in_the_data_folder_goes(serve, api, rina, folder, tmp_path):
    async with serve():
        marks = await farms(rina, folder)
        await Person(api, 102).shows(toys.photo("healthy"))
    with (backup := tmp_path / "a.zip").open("wb") as file:
        backups.write(folder, file)
    backups.stage(folder, backup)
    async with serve() as server:
        (kept,) = backups.replaced_folders(folder)
        for leftover in ("tmpk1lled_0", "restore-arriving", "before-restore-damaged"):
            shutil.copytree(kept, folder / leftover)
        with (folder / "before-restore-damaged/paddyscan.db").open("r+b") as file:
            file.write(bytes(100))
        shutil.copy(backup, folder / f".{'0a' * 8}.zip")
        shutil.copytree(kept / "media", folder / "models/scratch")
        server.service.media.incoming("1-key-9.part").write_bytes(marks[-1])
        assert len(holding(folder, marks)) > 15

        await forgets(rina)
        await erased(folder, marks)
    for data in (folder, kept):
        assert query(data, "SELECT account FROM farmers WHERE id = 2") == [("102",)]
        assert len(list(data.glob("media/2/*"))) == 2


async def test_a_reader_stalls_nothing_and_the_log_is_emptied_after_it(server, api, rina, folder):
    marks = await farms(rina, folder)
    with closing(sqlite3.connect(folder / "paddyscan.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM farmers").fetchall()
        async with asyncio.timeout(25):  # SQLite would wait for the reader for 30 seconds.
            await forgets(rina)
            await Person(api, 102).says("/help")
        assert {name[:12] for name in holding(folder, marks)} == {"paddyscan.db"}
    await erased(folder, marks)


async def test_a_file_that_cannot_be_deleted_yet_goes_after_a_restart(
    serve, rina, folder, monkeypatch, caplog
):
    def unlink(path, real=os.unlink, **options):
        if str(path).endswith(".clean.jpg"):
            raise PermissionError(13, "Permission denied")
        real(path, **options)

    async with serve():
        marks = await farms(rina, folder)
        with monkeypatch.context() as patch:
            patch.setattr(os, "unlink", unlink)
            await forgets(rina)
            await until(lambda: "will be tried again" in caplog.text)
            await until(lambda: len(holding(folder, marks)) == 1)
    async with serve():
        await erased(folder, marks)


async def test_a_running_backup_is_left_alone_until_it_ends(server, rina, folder):
    marks = await farms(rina, folder)
    with FileLock(folder / "backup.lock"):
        (snapshot := folder / "tmprunning_").mkdir()
        (snapshot / "paddyscan.db").write_bytes(marks[0])
        await forgets(rina)
        await until(lambda: holding(folder, marks) == ["tmprunning_/paddyscan.db"])
    await erased(folder, marks)


async def test_a_file_that_is_waiting_for_its_scan_goes_at_once(server, rina, executors, folder):
    marks = [*MARKS, (photo := toys.photo("brown_spot"))[-200:]]
    await executors.photos.start()
    os.kill(executors.photos.pid, signal.SIGSTOP)
    try:
        rina.upload(photo)
        await until(lambda: executors.photos.progress(1) is not None)
        await forgets(rina)
        await erased(folder, marks)
    finally:
        os.kill(executors.photos.pid, signal.SIGCONT)
    await until(lambda: executors.photos.progress(1) is None)
    await erased(folder, marks)
    assert not list(folder.glob("media/*/*"))


async def test_a_scan_that_ends_after_the_erasure_leaves_nothing(
    server, rina, executors, folder, monkeypatch
):
    async def scan(job_id, farmer_id, path, stem, *others, real=executors.scan):
        result = await real(job_id, farmer_id, path, stem, *others)
        await forgets(rina)
        await erased(folder, MARKS)
        stem.parent.mkdir()
        stem.with_suffix(".jpg").write_bytes(MARKS[0])
        ended.set()
        return result

    ended = asyncio.Event()
    monkeypatch.setattr(type(executors), "scan", staticmethod(scan))
    rina.upload(toys.photo("brown_spot"))
    await ended.wait()
    await erased(folder, MARKS)


async def test_the_pages_receipt_is_not_kept(server, folder):
    async with aiohttp.ClientSession(
        f"http://127.0.0.1:{server.port}", cookie_jar=aiohttp.CookieJar(unsafe=True)
    ) as browser:
        await browser.get("/")
        await browser.post("/chat", json={"text": "/forget"})
        ((farmer_id, account),) = query(
            folder, "SELECT id, account FROM farmers WHERE channel = 'web'"
        )
        answer = await browser.post("/chat", json={"tap": f"forget:{farmer_id}:1"})
        assert (await answer.json())["erased"]
    await erased(folder, [account.encode()])


async def test_deleting_a_case_deletes_its_files_and_no_others(server, rina, folder):
    marks = await farms(rina, folder)
    await rina.shows(toys.photo("healthy"))
    await server.service.store.write(erasures.erase, "cases", 1)
    await erased(folder, marks[len(MARKS) :])
    assert len(list(folder.glob("media/1/*"))) == 2


def test_no_stale_copy_of_a_row_stays_in_the_databases_pages(tmp_path):
    """Rows that grow are moved between pages, and secure_delete misses where they were."""
    rng = random.Random(0)
    with closing(connect(tmp_path / "paddyscan.db")) as db:
        with transaction(db):
            ids = [farmers.add(db, "web", f"<{x + 1}>", "", "en").id for x in range(300)]
            for farmer_id in rng.choices(ids, k=3000):
                row = {"farmer_id": farmer_id, "chat": f"<{farmer_id}>", "last_arrival": 0}
                case_id = database.insert(db, "cases", **row, created=0)
                database.update(
                    db, "cases", case_id - rng.randrange(20), album="a" * rng.randrange(600)
                )
            for farmer_id in ids[::3]:
                farmers.erase(db, farmer_id)
        compact(db)
        assert holding(tmp_path, [f"<{x}>".encode() for x in ids[::3]]) == []


def test_a_crash_leaves_no_files_that_no_erasure_would_find(context, farmer, admin):
    farmer.says("/help")
    admin.says("/help")
    media, gone, reader = context.media, farmer.farmer.id, admin.farmer.id
    farmers.erase(context.db, gone)
    erasures.finish(context.db, erasures.due(context.db))
    late, unrecorded, unsent = (media.new_stem(x) + ".csv" for x in (gone, reader, reader))
    for name in (late.replace("csv", "jpg"), unrecorded, unsent):
        media.path(name).touch()
    context.tell(admin.farmer, lambda: Message(attachment=Attachment(kind="file", name=unsent)))
    traces.sweep_after_crash(context.db, media)
    traces.remove_files(context.db, media, due := erasures.due(context.db))
    assert due and list(media.path("").glob("*/*")) == [media.path(unsent)]
