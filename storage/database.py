"""Opens the database, and runs each piece of work on it as one transaction."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from sqlite_utils import Database

from storage.migrations import migrations

P = ParamSpec("P")
T = TypeVar("T")
_WAIT_FOR_LOCKS = "PRAGMA busy_timeout = 30000"


def connect(path: Path) -> Database:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    db = Database(path)
    try:
        db.execute(_WAIT_FOR_LOCKS)
        db.enable_wal()
        db.execute("PRAGMA foreign_keys = ON")
        db.execute("PRAGMA secure_delete = ON")  # Erased rows must not linger in free pages.
        with transaction(db):
            migrations.apply(db)
    except BaseException:
        db.close()
        raise
    return db


@contextmanager
def transaction(db: Database) -> Iterator[None]:
    # A deferred transaction that reads first fails at once if another process writes meanwhile.
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.commit()
    except BaseException:
        db.rollback()
        raise


class Store:
    """The server's connection. It lives in a thread of its own, off the event loop."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._thread = ThreadPoolExecutor(1, "sqlite")
        self._db = self._thread.submit(connect, path).result()
        self._changed = asyncio.Event()

    async def read(
        self, work: Callable[Concatenate[Database, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await asyncio.wrap_future(self._thread.submit(work, self._db, *args, **kwargs))

    async def write(
        self, work: Callable[Concatenate[Database, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        def atomically(db: Database) -> T:
            with transaction(db):
                return work(db, *args, **kwargs)

        try:
            return await self.read(atomically)
        finally:
            self._changed.set()
            self._changed = asyncio.Event()

    def next_change(self) -> asyncio.Event:
        """Set after the next write. Take it before reading, so that no write slips between."""
        return self._changed

    def close(self) -> None:
        self._thread.submit(self._db.close).result()
        self._thread.shutdown()


def compact(db: Database) -> None:
    """Rewrites the file and empties its write-ahead log, since deleted rows linger in both.

    It waits for nobody, and raises TimeoutError while another connection is reading the log.
    """

    def empty_log() -> None:
        if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise TimeoutError("Another program is reading the database.")

    db.execute("PRAGMA busy_timeout = 0")
    try:
        empty_log()  # First, or each try would add a whole copy of the database to the log.
        db.execute("VACUUM")  # secure_delete misses the copies that moving rows leaves in pages.
        empty_log()
    finally:
        db.execute(_WAIT_FOR_LOCKS)


def is_sound(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path)) as db:
            return bool(db.execute("PRAGMA quick_check").fetchone() == ("ok",))
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            return False
        raise


def is_damage(error: BaseException) -> bool:
    return failed_with(error, "CORRUPT", "NOTADB")


def failed_with(error: BaseException, *codes: str) -> bool:
    """Whether it is SQLite's error with one of these result codes, such as "BUSY"."""
    return getattr(error, "sqlite_errorname", "").startswith(tuple(f"SQLITE_{x}" for x in codes))


def insert(db: Database, table: str, **row: object) -> int:
    # Table.insert reads the schema on every call, which costs more than the write.
    sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    return int(db.execute(sql, list(row.values())).lastrowid or 0)


def update(db: Database, table: str, row_id: int, **changes: object) -> None:
    assignments = ", ".join(f"{column} = ?" for column in changes)
    db.execute(f"UPDATE {table} SET {assignments} WHERE id = ?", [*changes.values(), row_id])
