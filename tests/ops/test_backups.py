import asyncio
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from inference.models.registry import Registry
from storage import backups, farmers
from storage.database import connect
from tests.support import toys
from tests.support.bot_api import TOKEN, Person
from tests.support.processes import query


async def test_backup_and_restore_while_it_serves(api, rina, data, launch, paddyscan, tmp_path):
    server = await launch("serve", data=data, telegram_token=TOKEN, telegram_api=api.url)
    await server.logs("Ready at")
    karim, model = Person(api, 102), Registry(data / "models").live_version("photo")
    await rina.shows(toys.photo("brown_spot"))
    await karim.shows(toys.photo("healthy"))
    await asyncio.to_thread(paddyscan, "backup", backup := tmp_path / "a.zip", data=data)
    assert backup.stat().st_mode & 0o077 == 0

    later = await rina.shows(toys.photo("sheath_blight"))
    await karim.changes(await karim.says("/forget"), 0)
    shutil.rmtree(data / "media/1")
    (data / "models/clip.safetensors").unlink()
    await asyncio.to_thread(paddyscan, "restore", backup, data=data)
    await server.logs("Ready at", times=2)

    report = (await rina.says("/report")).text
    assert "Brown spot: 1" in report and "Sheath blight" not in report
    await rina.taps(await rina.says("/history"), 0)
    assert (await rina.reads()).method == "sendPhoto"
    assert query(data, "SELECT account FROM farmers") == [("101",)]
    assert [folder.name for folder in (data / "media").iterdir()] == ["1"]
    assert (data / "models/clip.safetensors").exists()
    # A button of a case that the backup lacks must not come to mean a new case.
    await rina.shows(toys.photo("healthy"))
    await rina.taps(later, 0)
    assert query(data, "SELECT * FROM feedback") == []
    (replaced,) = data.glob("before-restore-*")
    assert query(replaced, "SELECT count(*) FROM scans") == [(2,)]

    paddyscan("restore", backup, data=tmp_path / "new machine")
    assert Registry(tmp_path / "new machine/models").live_version("photo") == model
    assert query(tmp_path / "new machine", "SELECT count(*) FROM scans") == [(2,)]


def folder_of(data, name):
    with closing(connect(data / "paddyscan.db")) as db:
        farmers.add(db, "telegram", "1", name, "en")
    (data / "media").mkdir()
    (data / "media" / name).write_text(name * 1000)
    return data


@pytest.fixture
def backup(tmp_path):
    with (tmp_path / "a.zip").open("wb") as file:
        backups.write(folder_of(tmp_path / "then", "then"), file)
    return tmp_path / "a.zip"


@pytest.mark.parametrize(
    "spoil",
    [lambda x: x[: len(x) // 2], lambda x: x.replace(b"thenthen", b"thenthan"), lambda x: b""],
    ids=["cut short", "altered", "empty"],
)
def test_a_damaged_backup_changes_nothing(backup, paddyscan, tmp_path, spoil):
    data = folder_of(tmp_path / "now", "now")
    backup.write_bytes(spoil(backup.read_bytes()))
    assert "is damaged" in paddyscan("restore", backup, data=data, expect=2).stderr
    assert sorted(path.name for path in data.iterdir()) == ["media", "paddyscan.db"]
    assert query(data, "SELECT name FROM farmers") == [("now",)]


def test_a_backup_overwrites_nothing_but_a_backup(paddyscan, tmp_path):
    data = folder_of(tmp_path / "now", "now")
    refused = paddyscan("backup", data / "paddyscan.db", data=data, expect=2)
    assert "is not a backup" in refused.stderr
    assert query(data, "SELECT name FROM farmers") == [("now",)]


@pytest.mark.parametrize("renames", range(12))
def test_a_restore_that_is_cut_short_is_finished_later(backup, tmp_path, monkeypatch, renames):
    backups.stage(data := folder_of(tmp_path / "now", "now"), backup)
    allowed, rename = [None] * renames, Path.rename
    with monkeypatch.context() as patch, pytest.raises(IndexError):
        patch.setattr(Path, "rename", lambda *paths: allowed.pop() or rename(*paths))
        backups.swap_in(data)
    replaced = backups.swap_in(data)
    for folder, name in ((data, "then"), (replaced, "now")):
        assert query(folder, "SELECT name FROM farmers") == [(name,)]
        assert [path.name for path in (folder / "media").iterdir()] == [name]
