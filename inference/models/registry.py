"""Which model is live: the base one, or a version that was learnt on top of it from local cases."""

import hashlib
import json
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from pydantic import AliasChoices, BaseModel, Field
from safetensors import safe_open

from inference.errors import InputError
from inference.files import replacing

SHIPPED = Path(__file__).parents[1] / "weights"


class Role(StrEnum):
    """What a model is for. The values name its files, and stand in `history.json`."""

    CLASSIFIER = "photo"
    DETECTOR = "clip"


class ModelPaths(NamedTuple):
    photo: Path
    clip: Path


class Version(BaseModel, frozen=True):
    role: Role = Field(validation_alias=AliasChoices("role", "kind"))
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
    live: dict[Role, str] = {}
    attempts: dict[Role, Attempt] = {}
    """What the last retraining looked at, to tell how much is new."""


class Registry:
    """A model file is whole before the history names it, so a kill leaves the live model whole."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = folder / "history.json"

    def history(self) -> History:
        """Shared between calls while the file is unchanged, so it must not be altered."""
        return _history(self._path, _stamp(self._path)) if self._path.exists() else History()

    def base_path(self, role: Role) -> Path:
        """The operator's own model if they have one, or else the shipped one."""
        own = self._folder / f"{role}.safetensors"
        return own if own.exists() else SHIPPED / own.name

    def base_version(self, role: Role) -> str:
        return version_of(self.base_path(role))

    def base_labels(self, role: Role) -> list[str]:
        with safe_open(self.base_path(role), "numpy") as file:
            return list(json.loads(file.metadata()["card"])["labels"])

    def usable(self, role: Role) -> list[Version]:
        """Learning done on other base weights, as before an upgrade, does not carry over."""
        return [
            x
            for x in self.history().versions
            if x.role == role and x.base == self.base_version(role)
        ]

    def live(self, role: Role) -> Version | None:
        """None while the base model is live."""
        chosen = self.history().live.get(role)
        return next((x for x in self.usable(role) if x.version == chosen), None)

    def live_version(self, role: Role) -> str:
        return live.version if (live := self.live(role)) else self.base_version(role)

    def live_path(self, role: Role) -> Path:
        return self.learnt_path(live.version) if (live := self.live(role)) else self.base_path(role)

    def live_paths(self) -> ModelPaths:
        return ModelPaths(*map(self.live_path, Role))

    def learnt_path(self, version: str) -> Path:
        return self._folder / "learnt" / f"{version}.safetensors"

    def needs_relearning(self) -> bool:
        history = self.history()
        return any(history.attempts[role].base != self.base_version(role) for role in history.live)

    def already_tried(self, role: Role) -> frozenset[str]:
        attempt = self.history().attempts.get(role)
        return attempt.keys if attempt and attempt.base == self.base_version(role) else frozenset()

    def record(self, role: Role, attempt: Attempt, promoted: Version | None) -> None:
        with FileLock(self._folder / "history.lock"):
            history = self.history().model_copy(deep=True)
            history.attempts[role] = attempt
            if promoted:
                others = (x for x in history.versions if x.version != promoted.version)
                history.versions = [*others, promoted]
                history.live[role] = promoted.version
            self._write(history)

    def use(self, version: str) -> None:
        for role in Role:
            if version in (self.base_version(role), *(x.version for x in self.usable(role))):
                with FileLock(self._folder / "history.lock"):
                    history = self.history().model_copy(deep=True)
                    if role in history.attempts:
                        history.live[role] = version
                        self._write(history)
                return
        raise InputError(f"There is no model version {version}. `paddyscan models` lists them.")

    def rollback_target(self) -> str | None:
        """What the latest promotion that is still live replaced."""
        learnt = filter(None, map(self.live, Role))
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
