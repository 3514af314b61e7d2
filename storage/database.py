"""Opens the database, and runs each piece of work on it as one transaction."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from sqlite_utils import Database

from storage.migrations import migrations

P = ParamSpec("P")
T = TypeVar("T")


def connect(path: Path) -> Database:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    db = Database(path)
    db.execute("PRAGMA busy_timeout = 30000")
    db.enable_wal()
    db.execute("PRAGMA foreign_keys = ON")
    db.execute("PRAGMA secure_delete = ON")  # Erased rows must not linger in free pages.
    with transaction(db):
        migrations.apply(db)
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


def flush_log(db: Database) -> None:
    """Empty the write-ahead log, where erased rows would otherwise stay readable."""
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def insert(db: Database, table: str, **row: object) -> int:
    # Table.insert reads the schema on every call, which costs more than the write.
    sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    return int(db.execute(sql, list(row.values())).lastrowid or 0)


def update(db: Database, table: str, row_id: int, **changes: object) -> None:
    assignments = ", ".join(f"{column} = ?" for column in changes)
    db.execute(f"UPDATE {table} SET {assignments} WHERE id = ?", [*changes.values(), row_id])
