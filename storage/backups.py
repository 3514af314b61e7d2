"""One zip file of the database, the media and the models, and the way back from it."""

import os
import shutil
import sqlite3
import tempfile
import time
import zipfile
from contextlib import closing, suppress
from pathlib import Path
from typing import BinaryIO

from storage import DATABASE, farmers
from storage.database import connect, transaction

_FOLDERS = ("incoming", "media", "imported", "models")
_STAGED, _ARRIVING = "restore-staged", "restore-arriving"
_REPLACED = "replaced"


class NotABackup(Exception):
    pass


def write(data: Path, file: BinaryIO) -> None:
    """The database comes first, so every row's files exist by the time they are copied."""
    with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
        with tempfile.TemporaryDirectory(dir=data) as folder:
            snapshot = Path(folder, DATABASE)
            with closing(connect(data / DATABASE)) as db, closing(sqlite3.connect(snapshot)) as to:
                db.conn.backup(to)
            archive.write(snapshot, DATABASE, zipfile.ZIP_DEFLATED, 1)
        for name in _FOLDERS:
            for parent, folders, files in os.walk(data / name):
                folders[:] = (x for x in folders if x != "scratch")
                for path in (Path(parent, x) for x in files if not x.endswith(".lock")):
                    with suppress(FileNotFoundError):  # The server has finished with it.
                        archive.write(path, path.relative_to(data))


def stage(data: Path, backup: Path) -> None:
    """Unpacks and checks a backup beside the live data, which it leaves alone."""
    arriving = data / _ARRIVING
    shutil.rmtree(arriving, ignore_errors=True)
    try:
        with zipfile.ZipFile(backup) as archive:
            archive.getinfo(DATABASE)
            for entry in archive.infolist():
                if entry.filename.partition("/")[0] in (DATABASE, *_FOLDERS):
                    written = time.mktime((*entry.date_time, 0, 0, -1))
                    os.utime(archive.extract(entry, arriving), (written, written))
        with closing(connect(arriving / DATABASE)) as db:
            if db.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise NotABackup
        os.sync()
        shutil.rmtree(data / _STAGED, ignore_errors=True)
        arriving.rename(data / _STAGED)
    except (zipfile.BadZipFile, KeyError, EOFError, sqlite3.DatabaseError) as error:
        raise NotABackup from error
    finally:
        shutil.rmtree(arriving, ignore_errors=True)


def is_staged(data: Path) -> bool:
    return (data / _STAGED).exists()


def swap_in(data: Path) -> Path | None:
    """Makes a staged backup live, and returns where the old data went. No server may be running.

    Each step is a rename, so after a crash the next call goes on where this one was.
    """
    staged = data / _STAGED
    if not staged.exists():
        return None
    old, new = staged / _REPLACED, staged / DATABASE
    if new.exists():
        old.mkdir(mode=0o700, exist_ok=True)
        for name in (DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm", *_FOLDERS):
            with suppress(FileNotFoundError):
                (data / name).rename(old / name)
        _carry_over(old / DATABASE, new)
        new.rename(data / DATABASE)
    for name in _FOLDERS:
        with suppress(FileNotFoundError):
            (staged / name).rename(data / name)
    kept = Path(tempfile.mkdtemp(prefix=time.strftime("before-restore-%Y%m%d-"), dir=data))
    with suppress(FileNotFoundError):
        old.replace(kept)
    shutil.rmtree(staged)
    return kept


def _carry_over(old_path: Path, new_path: Path) -> None:
    """Whoever was forgotten stays so, and no id that a sent button holds is given out again."""
    # The old database may be the very thing that broke.
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(old_path)) as old:
        sequences = old.execute("SELECT name, seq FROM sqlite_sequence").fetchall()
        with closing(connect(new_path)) as db, transaction(db):
            for name, last in sequences:
                known = db.execute("SELECT seq FROM sqlite_sequence WHERE name = ?", [name])
                highest = max([last, *(row[0] for row in known)])
                db.execute("DELETE FROM sqlite_sequence WHERE name = ?", [name])
                db.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", [name, highest])
            for farmer_id, joined in old.execute("SELECT id, joined FROM forgotten"):
                farmers.erase_again(db, farmer_id, joined)
