"""One zip file of the database, media, models and content, and the way back from it."""

import logging
import os
import shutil
import sqlite3
import tempfile
import time
import zipfile
from contextlib import closing, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import BaseFileLock, FileLock

from storage import DATABASE, choices, sign_ins
from storage.database import connect, failed_with, is_sound, transaction

log = logging.getLogger(__name__)
SCRATCH = "scratch"
"""A retraining's working folder, in `models`."""
_CONTENT = "content"
_FOLDERS = ("incoming", "media", "imported", "models", _CONTENT)
_STAGED, _ARRIVING = "restore-staged", "restore-arriving"
_REPLACED, _KEPT_PREFIX = "replaced", "before-restore-"
_UNFINISHED = (_ARRIVING, f"tmp????????/{DATABASE}", f".{'[0-9a-f]' * 16}.zip")
"""An unpacking backup, a backup's snapshot of the database, and a backup's draft."""


class NotABackup(Exception):
    pass


def write(data: Path, file: BinaryIO) -> None:
    """The database comes first, so every row's files exist by the time they are copied."""
    with _copying(data), zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
        with tempfile.TemporaryDirectory(dir=data) as folder:
            snapshot = Path(folder, DATABASE)
            with closing(connect(data / DATABASE)) as db, closing(sqlite3.connect(snapshot)) as to:
                db.conn.backup(to)
            archive.write(snapshot, DATABASE, zipfile.ZIP_DEFLATED, 1)
        for name in _FOLDERS:
            for parent, folders, files in os.walk(data / name):
                folders[:] = (x for x in folders if x != SCRATCH)
                for path in (Path(parent, x) for x in files if not x.endswith(".lock")):
                    with suppress(FileNotFoundError):  # The server has finished with it.
                        archive.write(path, path.relative_to(data))


def stage(data: Path, backup: Path) -> None:
    """Unpacks and checks a backup beside the live data, which it leaves alone."""
    arriving = data / _ARRIVING
    with _copying(data):
        shutil.rmtree(arriving, ignore_errors=True)
        try:
            _unpack(backup, arriving)
            os.sync()
            arriving.rename(data / _STAGED)
        except (zipfile.BadZipFile, KeyError, EOFError, sqlite3.DatabaseError) as error:
            raise NotABackup from error
        finally:
            shutil.rmtree(arriving, ignore_errors=True)


def staged(data: Path) -> Path | None:
    """The folder of a backup that waits to be swapped in, or whose swap was cut short."""
    return data / _STAGED if (data / _STAGED).exists() else None


def swap_in(data: Path) -> Path | None:
    """Makes a staged backup live, and returns where the old data went. No server may be running.

    Each step is a rename, so after a crash the next call goes on where this one was.
    """
    if (new := staged(data)) is None:
        return None
    old, kept = new / _REPLACED, None
    if (new / DATABASE).exists():
        old.mkdir(mode=0o700, exist_ok=True)
        # The operator's own advice stays if the backup has none.
        folders = (x for x in _FOLDERS if x != _CONTENT or (new / x).exists())
        for name in (DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm", *folders):
            with suppress(FileNotFoundError):
                if not (old / name).exists():  # What was put aside is never overwritten.
                    (data / name).rename(old / name)
        _carry_over(old / DATABASE, new / DATABASE)
        (new / DATABASE).rename(data / DATABASE)
    for name in _FOLDERS:
        with suppress(FileNotFoundError):
            (new / name).rename(data / name)
    if any(old.glob("*")):
        kept = Path(tempfile.mkdtemp(prefix=time.strftime(f"{_KEPT_PREFIX}%Y%m%d-"), dir=data))
        old.replace(kept)
    shutil.rmtree(new)
    return kept


def replaced_folders(data: Path) -> list[Path]:
    return sorted(path for path in data.glob(f"{_KEPT_PREFIX}*") if path.is_dir())


def remove_unfinished(data: Path) -> None:
    """Deletes what killed backups and restores left. Raises TimeoutError while one is running."""
    with _copying(data).acquire(blocking=False):
        for path in [path for pattern in _UNFINISHED for path in data.glob(pattern)]:
            if (leftover := path if path.parent == data else path.parent).is_dir():
                shutil.rmtree(leftover)
            else:
                leftover.unlink()


def _copying(data: Path) -> BaseFileLock:
    return FileLock(data / "backup.lock")


def _unpack(backup: Path, folder: Path) -> None:
    with zipfile.ZipFile(backup) as archive:
        archive.getinfo(DATABASE)
        for entry in archive.infolist():
            if entry.filename.partition("/")[0] in (DATABASE, *_FOLDERS):
                written = time.mktime((*entry.date_time, 0, 0, -1))
                os.utime(archive.extract(entry, folder), (written, written))
    if not is_sound(folder / DATABASE):
        raise NotABackup
    with closing(connect(folder / DATABASE)) as db, transaction(db):
        sign_ins.end_all(db)


def _carry_over(present_path: Path, restored_path: Path) -> None:
    """The present database may be the very thing that broke, so each step goes as far as it can."""
    for step in choices.STEPS if present_path.exists() else ():
        try:
            with (
                closing(connect(present_path)) as present,
                closing(connect(restored_path)) as restored,
                transaction(restored),
            ):
                step(present, restored)
        except sqlite3.DatabaseError as error:
            if failed_with(error, "BUSY", "FULL"):  # These pass, and the swap goes on later.
                raise
            log.warning("Some choices made since the backup could not be read: %s.", error)
