"""Where files live. Each farmer has one folder, so erasing them is removing it."""

import secrets
import shutil
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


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

    def remove(self, stem: str) -> None:
        for path in self.files(stem):
            path.unlink(missing_ok=True)

    def owners(self) -> list[int]:
        return [int(folder.name) for folder in self._kept.iterdir() if folder.name.isdecimal()]

    def erase(self, farmer_id: int) -> None:
        shutil.rmtree(self._kept / str(farmer_id), ignore_errors=True)

    def imported(self, digest: str) -> Path:
        return self._imported / f"{digest}.jpg"

    def incoming(self, name: str | None = None) -> Path:
        """Where a file waits, as it was sent, until it has been scanned."""
        return self._incoming / (name or secrets.token_hex(16))

    def clear_incoming(self, keep: Collection[str]) -> None:
        for path in self._incoming.iterdir():
            if path.name not in keep:
                path.unlink()
