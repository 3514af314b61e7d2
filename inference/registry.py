"""Which model is live: the base one, or a version that was learnt on top of it from local cases."""

import hashlib
import json
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from pydantic import BaseModel
from safetensors import safe_open

from inference.errors import InputError
from inference.files import replacing
from inference.result import KINDS, Kind

SHIPPED = Path(__file__).with_name("weights")


class ModelPaths(NamedTuple):
    photo: Path
    clip: Path


class Version(BaseModel, frozen=True):
    kind: Kind
    version: str
    base: str
    replaced: str
    created: float
    cases: int
    before: float
    after: float
    """The replaced model's and this one's figure on local cases: accuracy, or AP50 for clips."""


class Attempt(BaseModel, frozen=True):
    base: str
    keys: frozenset[str]


class History(BaseModel):
    versions: list[Version] = []
    live: dict[Kind, str] = {}
    attempts: dict[Kind, Attempt] = {}
    """What the last retraining looked at, to tell how much is new."""


class Registry:
    """A model file is whole before the history names it, so a kill leaves the live model whole."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = folder / "history.json"

    def history(self) -> History:
        """Shared between calls while the file is unchanged, so it must not be altered."""
        return _history(self._path, _stamp(self._path)) if self._path.exists() else History()

    def base_path(self, kind: Kind) -> Path:
        """The operator's own model if they have one, or else the shipped one."""
        own = self._folder / f"{kind}.safetensors"
        return own if own.exists() else SHIPPED / own.name

    def base_version(self, kind: Kind) -> str:
        return version_of(self.base_path(kind))

    def base_labels(self, kind: Kind) -> list[str]:
        with safe_open(self.base_path(kind), "numpy") as file:
            return list(json.loads(file.metadata()["card"])["labels"])

    def usable(self, kind: Kind) -> list[Version]:
        """Learning done on other base weights, as before an upgrade, does not carry over."""
        return [
            x
            for x in self.history().versions
            if x.kind == kind and x.base == self.base_version(kind)
        ]

    def live(self, kind: Kind) -> Version | None:
        """None while the base model is live."""
        chosen = self.history().live.get(kind)
        return next((x for x in self.usable(kind) if x.version == chosen), None)

    def live_version(self, kind: Kind) -> str:
        return live.version if (live := self.live(kind)) else self.base_version(kind)

    def live_path(self, kind: Kind) -> Path:
        return self.learnt_path(live.version) if (live := self.live(kind)) else self.base_path(kind)

    def live_paths(self) -> ModelPaths:
        return ModelPaths(*map(self.live_path, KINDS))

    def learnt_path(self, version: str) -> Path:
        return self._folder / "learnt" / f"{version}.safetensors"

    def needs_relearning(self) -> bool:
        history = self.history()
        return any(history.attempts[kind].base != self.base_version(kind) for kind in history.live)

    def already_tried(self, kind: Kind) -> frozenset[str]:
        attempt = self.history().attempts.get(kind)
        return attempt.keys if attempt and attempt.base == self.base_version(kind) else frozenset()

    def record(self, kind: Kind, attempt: Attempt, promoted: Version | None) -> None:
        with FileLock(self._folder / "history.lock"):
            history = self.history().model_copy(deep=True)
            history.attempts[kind] = attempt
            if promoted:
                others = (x for x in history.versions if x.version != promoted.version)
                history.versions = [*others, promoted]
                history.live[kind] = promoted.version
            self._write(history)

    def use(self, version: str) -> None:
        for kind in KINDS:
            if version in (self.base_version(kind), *(x.version for x in self.usable(kind))):
                with FileLock(self._folder / "history.lock"):
                    history = self.history().model_copy(deep=True)
                    if kind in history.attempts:
                        history.live[kind] = version
                        self._write(history)
                return
        raise InputError(f"There is no model version {version}. `paddyscan models` lists them.")

    def rollback_target(self) -> str | None:
        """What the latest promotion that is still live replaced."""
        learnt = filter(None, map(self.live, KINDS))
        latest = max(learnt, key=lambda x: x.created, default=None)
        return latest.replaced if latest else None

    def _write(self, history: History) -> None:
        with replacing(self._path) as draft:
            draft.write_text(history.model_dump_json(indent=1))


def version_of(path: Path) -> str:
    """Follows from the file's contents, so two models never share one."""
    return _digest(path, _stamp(path))


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_mtime_ns, status.st_size


@lru_cache(maxsize=16)
def _digest(path: Path, _changed: tuple[int, ...]) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:8]


@lru_cache(maxsize=4)
def _history(path: Path, _changed: tuple[int, ...]) -> History:
    return History.model_validate_json(path.read_bytes())
