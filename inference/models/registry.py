"""Which model is live: the base one, or a version that was learnt on top of it from local cases."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from filelock import FileLock
from pydantic import AliasChoices, BaseModel, Field
from safetensors import SafetensorError, safe_open

from inference.errors import InputError
from inference.files import replacing

log = logging.getLogger(__name__)
T = TypeVar("T")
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
    """A model file is whole before the history names it, so a kill leaves the live model whole.

    A damaged file is named in the log and passed over, so that the last good model answers.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._histories = (folder / "history.json", folder / "history.spare.json")

    def history(self) -> History:
        """Shared between calls while the file is unchanged, so it must not be altered."""
        if not self._histories[0].exists():
            return History()
        return next(filter(None, map(_read_history, self._histories)), History())

    def base_path(self, role: Role) -> Path:
        """The operator's own model if they have one, or else the shipped one."""
        own = self._own_path(role)
        return own if _read_labels(own) else SHIPPED / own.name

    def base_version(self, role: Role) -> str:
        return version_of(self.base_path(role))

    def base_labels(self, role: Role) -> list[str]:
        if (labels := _read_labels(path := self.base_path(role))) is None:
            raise InputError(f"{path} is damaged. Install paddyscan again.")
        return list(labels)

    def usable(self, role: Role) -> list[Version]:
        """Learning done on other base weights, as before an upgrade, does not carry over."""
        base = self._learning_base(role)
        return [x for x in self.history().versions if x.role == role and x.base == base]

    def live(self, role: Role) -> Version | None:
        """None while the base model is live."""
        untried = {x.version: x for x in self.usable(role)}
        version = untried.pop(self.history().live.get(role, ""), None)
        while version and not self._is_whole(version.version):
            version = untried.pop(version.replaced, None)
        return version

    def live_version(self, role: Role) -> str:
        return live.version if (live := self.live(role)) else self.base_version(role)

    def live_path(self, role: Role) -> Path:
        return self.learnt_path(live.version) if (live := self.live(role)) else self.base_path(role)

    def live_paths(self) -> ModelPaths:
        return ModelPaths(*map(self.live_path, Role))

    def learnt_path(self, version: str) -> Path:
        return self._folder / "learnt" / f"{version}.safetensors"

    def damaged(self) -> list[Path]:
        """The files that are being passed over."""
        history = self._histories[0]
        paths = [history] if history.exists() and not _read_history(history) else []
        for role in Role:
            if self.base_is_damaged(role):
                paths.append(self._own_path(role))
            chosen = self.history().live.get(role)
            paths += [
                self.learnt_path(x.version)
                for x in self.usable(role)
                if x.version == chosen and not self._is_whole(x.version)
            ]
        return paths

    def base_is_damaged(self, role: Role) -> bool:
        return self._own_path(role).exists() and not _read_labels(self._own_path(role))

    def needs_relearning(self) -> bool:
        history = self.history()
        return any(history.attempts[x].base != self._learning_base(x) for x in history.live)

    def already_tried(self, role: Role) -> frozenset[str]:
        attempt = self.history().attempts.get(role)
        return attempt.keys if attempt and attempt.base == self.base_version(role) else frozenset()

    def record(self, role: Role, attempt: Attempt, promoted: Version | None) -> None:
        with self._changing() as history:
            history.attempts[role] = attempt
            if promoted:
                others = (x for x in history.versions if x.version != promoted.version)
                history.versions = [*others, promoted]
                history.live[role] = promoted.version

    def use(self, version: str) -> None:
        for role in Role:
            learnt = version in (x.version for x in self.usable(role))
            if learnt and not self._is_whole(version):
                raise InputError(f"{self.learnt_path(version)} is damaged or missing.")
            if learnt or version == self.base_version(role):
                with self._changing() as history:
                    if role in history.attempts:
                        history.live[role] = version
                return
        raise InputError(f"There is no model version {version}. `paddyscan models` lists them.")

    def follow(self, other: "Registry") -> None:
        """Makes live whatever was chosen in `other`, wherever this one has that version."""
        if self.history().live:
            for version in other.history().live.values():
                with suppress(InputError):
                    self.use(version)

    def rollback_target(self) -> str | None:
        """What the latest promotion that is still live replaced."""
        learnt = filter(None, map(self.live, Role))
        latest = max(learnt, key=self.history().versions.index, default=None)
        return latest.replaced if latest else None

    def _own_path(self, role: Role) -> Path:
        return self._folder / f"{role}.safetensors"

    def _learning_base(self, role: Role) -> str:
        """A learnt model is whole in itself, so it outlives damage to its base."""
        attempt = self.history().attempts.get(role)
        return attempt.base if attempt and self.base_is_damaged(role) else self.base_version(role)

    def _is_whole(self, version: str) -> bool:
        return _read_learnt_version(self.learnt_path(version)) == version

    @contextmanager
    def _changing(self) -> Iterator[History]:
        with FileLock(self._folder / "history.lock"):
            yield (history := self.history().model_copy(deep=True))
            for path in self._histories:
                with replacing(path) as draft:
                    draft.write_text(history.model_dump_json(indent=1))


def version_of(path: Path) -> str:
    """Follows from the file's contents, so two models never share one."""
    return _digest(path, _stamp(path))


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_mtime_ns, status.st_size


@lru_cache(maxsize=32)
def _digest(path: Path, _changed: tuple[int, ...]) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:8]


def _none_if_damaged(read: Callable[[Path], T]) -> Callable[[Path], T | None]:
    """Reads a file once for each change to it. A missing file gives None too."""

    @lru_cache(maxsize=32)
    def read_once(path: Path, _changed: tuple[int, ...]) -> T | None:
        try:
            return read(path)
        except (OSError, ValueError, KeyError, TypeError, SafetensorError):
            log.error("%s is damaged, so it is passed over.", path)
            return None

    return lambda path: read_once(path, _stamp(path)) if path.exists() else None


@_none_if_damaged
def _read_history(path: Path) -> History:
    history = History.model_validate_json(path.read_bytes())
    if not history.live.keys() <= history.attempts.keys():
        raise ValueError("A model is live that was never trained.")
    return history


@_none_if_damaged
def _read_labels(path: Path) -> tuple[str, ...]:
    with safe_open(path, "numpy") as file:
        return tuple(json.loads(file.metadata()["card"])["labels"])


@_none_if_damaged
def _read_learnt_version(path: Path) -> str:
    if version_of(path) != path.stem:
        raise ValueError("A learnt model's name is its checksum.")
    return path.stem
