import asyncio
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock

from bot.config.settings import Settings
from bot.server import restoring
from inference.errors import InputError
from inference.models.registry import Registry
from storage import backups, farmers
from storage.database import connect
from storage.media import Media
from tests.support import toys
from tests.support.bot_api import TOKEN, Person
from tests.support.processes import query
from tests.support.shared import SHARED, needs_shared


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
    assert query(data, "SELECT * FROM events WHERE action != 'result'") == []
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
    assert {x.name for x in data.iterdir() if x.suffix != ".lock"} == {"media", "paddyscan.db"}
    assert query(data, "SELECT name FROM farmers") == [("now",)]


def test_a_backup_overwrites_nothing_but_a_backup(paddyscan, tmp_path):
    data = folder_of(tmp_path / "now", "now")
    refused = paddyscan("backup", data / "paddyscan.db", data=data, expect=2)
    assert "is not a backup" in refused.stderr
    assert query(data, "SELECT name FROM farmers") == [("now",)]


def cut_short(data, renames, monkeypatch):
    allowed, rename = [None] * renames, Path.rename
    with monkeypatch.context() as patch, pytest.raises(IndexError):
        patch.setattr(Path, "rename", lambda *paths: allowed.pop() or rename(*paths))
        backups.swap_in(data)


@pytest.mark.parametrize("renames", range(13))
def test_a_restore_that_is_cut_short_is_finished_later(backup, tmp_path, monkeypatch, renames):
    backups.stage(data := folder_of(tmp_path / "now", "now"), backup)
    cut_short(data, renames, monkeypatch)
    replaced = backups.swap_in(data)
    for folder, name in ((data, "then"), (replaced, "now")):
        assert query(folder, "SELECT name FROM farmers") == [(name,)]
        assert [path.name for path in (folder / "media").iterdir()] == [name]


def test_any_command_finishes_a_half_done_swap(backup, paddyscan, tmp_path, monkeypatch):
    backups.stage(data := folder_of(tmp_path / "now", "now"), backup)
    cut_short(data, 4, monkeypatch)
    assert not (data / "paddyscan.db").exists()
    paddyscan("metrics", "--out", tmp_path / "plots.png", data=data)
    assert backups.staged(data) is None
    (replaced,) = backups.replaced_folders(data)
    assert query(data, "SELECT name FROM farmers") == [("then",)]
    assert query(replaced, "SELECT name FROM farmers") == [("now",)]


def test_a_command_refuses_a_swap_that_a_stuck_server_owes(backup, tmp_path, monkeypatch):
    backups.stage(data := folder_of(tmp_path / "now", "now"), backup)
    monkeypatch.setattr(restoring, "PATIENCE_SECONDS", 0.1)
    settings = Settings(data=data)
    with FileLock(settings.serve_lock), pytest.raises(InputError, match="not finished restoring"):
        restoring.finish_restore(settings)
    assert query(data, "SELECT name FROM farmers") == [("now",)]


def test_a_restore_replaces_a_damaged_database(backup, tmp_path):
    (data := tmp_path / "now").mkdir()
    (data / "paddyscan.db").write_bytes(b"damaged" * 1000)
    backups.stage(data, backup)
    assert (backups.swap_in(data) / "paddyscan.db").read_bytes().startswith(b"damaged")
    assert query(data, "SELECT name FROM farmers") == [("then",)]


def test_the_operators_content_is_backed_up_and_outlives_a_backup_without_any(backup, tmp_path):
    advice = folder_of(data := tmp_path / "now", "now") / "content/advice.toml"
    advice.parent.mkdir()
    advice.write_text("first")
    with (with_content := tmp_path / "b.zip").open("wb") as file:
        backups.write(data, file)
    advice.write_text("second")
    for restored, expected in ((backup, "second"), (with_content, "first")):
        backups.stage(data, restored)
        backups.swap_in(data)
        assert advice.read_text() == expected


def test_a_database_made_in_mid_swap_does_not_replace_the_kept_one(backup, tmp_path, monkeypatch):
    backups.stage(data := folder_of(tmp_path / "now", "now"), backup)
    cut_short(data, 4, monkeypatch)
    connect(data / "paddyscan.db").close()
    assert query(backups.swap_in(data), "SELECT name FROM farmers") == [("now",)]
    assert query(data, "SELECT name FROM farmers") == [("then",)]


@needs_shared
def test_a_backup_of_the_last_release_is_restored(paddyscan, tmp_path):
    paddyscan("restore", SHARED / "released/0.3.0/data.zip", data=tmp_path)
    stems = query(tmp_path, "SELECT stem FROM scans")
    assert stems and all(Media(tmp_path).files(stem) for (stem,) in stems)
