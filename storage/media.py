"""Where files live. Each farmer has one folder, so erasing them is removing it."""

import errno
import os
import secrets
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

RESUMABLE_SECONDS = 24 * 3600
LEAST_FREE_BYTES = 10**6
"""Room for a photo's files."""


class Unwritable(OSError):
    """A folder is missing, read-only or full."""


class StoredFile(NamedTuple):
    path: Path
    bytes: int
    written: float


class Media:
    def __init__(self, data: Path) -> None:
        self._kept = data / "media"
        self._incoming = data / "incoming"
        self._imported = data / "imported"
        for folder in (data, self._kept, self._incoming, self._imported):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def new_stem(self, farmer_id: int) -> str:
        """An unguessable name, to which the caller adds an ending."""
        (self._kept / str(farmer_id)).mkdir(exist_ok=True)
        return f"{farmer_id}/{secrets.token_hex(16)}"

    def path(self, name: str) -> Path:
        return self._kept / name

    def files(self, stem: str) -> list[Path]:
        return sorted(self._kept.glob(f"{stem}*"))

    def by_stem(self, farmer_id: int | None = None) -> dict[str, list[StoredFile]]:
        """One farmer's files, or everybody's, in one pass. A stem with no files gives []."""
        stored = defaultdict(list)
        for path in sorted(self._kept.glob(f"{farmer_id or '*'}/*")):
            with suppress(FileNotFoundError):
                stem, status = f"{path.parent.name}/{path.name.partition('.')[0]}", path.stat()
                stored[stem].append(StoredFile(path, status.st_size, status.st_mtime))
        return stored

    def tables(self) -> list[tuple[int, Path]]:
        """The CSV files, zipped or not, each with its owner's id."""
        return [(x, path) for x in self.owners() for path in self._kept.glob(f"{x}/*.csv*")]

    def remove(self, stem: str) -> None:
        for path in self.files(stem):
            path.unlink(missing_ok=True)

    def owners(self) -> set[int]:
        names = [folder.name for folder in self._kept.iterdir()]
        names += [path.name.partition("-")[0] for path in self.partial_uploads()]
        return {int(name) for name in names if name.isdecimal()}

    def erase(self, farmer_id: int) -> None:
        for path in self.partial_uploads(farmer_id):
            path.unlink(missing_ok=True)
        shutil.rmtree(folder := self._kept / str(farmer_id), ignore_errors=True)
        if folder.exists():
            shutil.rmtree(folder)  # Raises the reason, now that all else has gone.

    def imported(self, digest: str) -> Path:
        return self._imported / f"{digest}.jpg"

    def incoming(self, name: str | None = None) -> Path:
        """Where a file waits, as it was sent, until it has been scanned."""
        return self._incoming / (name or secrets.token_hex(16))

    def partial_uploads(self, farmer_id: int | None = None) -> list[Path]:
        """Uploads that may yet be resumed, named `<farmer id>-<anything>.part`."""
        return sorted(self._incoming.glob(f"{farmer_id or '*'}-*.part"))

    def clear_abandoned_uploads(self, keep: Collection[str]) -> None:
        for path in self.partial_uploads():
            with suppress(FileNotFoundError):
                age = abs(time.time() - path.stat().st_mtime)
                if age > RESUMABLE_SECONDS and path.name not in keep:
                    path.unlink()

    def clear_incoming(self, keep: Collection[str]) -> None:
        """Call it only while nothing is arriving. Partial uploads stay."""
        for path in set(self._incoming.iterdir()).difference(self.partial_uploads()):
            if path.name not in keep:
                path.unlink()

    def check(self) -> None:
        """Raises an OSError that names the folder, unless a scan's files can be stored."""
        for folder in (self._kept.parent, self._kept, self._incoming):
            try:
                tempfile.TemporaryFile(dir=folder).close()
                if shutil.disk_usage(folder).free < LEAST_FREE_BYTES:
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            except OSError as error:
                raise Unwritable(error.errno, error.strerror, str(folder)) from error
