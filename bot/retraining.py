"""`paddyscan retrain`: learn from local cases, and promote only what passes the gate."""

import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout
from sqlite_utils import Database

from bot import lessons
from bot.settings import Settings
from inference.errors import InputError
from inference.learning.cases import LocalCase
from inference.learning.gate import FEWEST_NEW, Decision
from inference.registry import Attempt, Registry, Version, version_of
from inference.result import Kind
from storage.database import connect
from storage.media import Media

Learner = Callable[[Sequence[LocalCase], Path], Decision]
"""Writes the candidate to the path if it passes."""


def retrain(settings: Settings) -> dict[Kind, Decision]:
    media, registry, reference = Media(settings.data), settings.registry, settings.reference

    def learn_photos(cases: Sequence[LocalCase], out: Path) -> Decision:
        from inference.learning.photo_learning import learn_photos

        return learn_photos(registry, cases, settings.device, out)

    def learn_boxes(cases: Sequence[LocalCase], out: Path) -> Decision:
        from inference.learning.clip_learning import learn_boxes

        assert reference
        return learn_boxes(registry, cases, reference, settings.device, out)

    with _sole_run(settings) as (db, scratch):
        photos = lessons.photo_cases(db, media)
        decisions: dict[Kind, Decision] = {
            "photo": _attempt(registry, "photo", photos, learn_photos, scratch)
        }
        if reference:
            boxed = lessons.boxed_cases(db, media, scratch)
            decisions["clip"] = _attempt(registry, "clip", boxed, learn_boxes, scratch)
        elif lessons.has_boxes(db, media):
            decisions["clip"] = Decision("no_reference")
    return decisions


def retrain_whole(settings: Settings, steps: int | None) -> dict[Kind, Decision]:
    """Fine-tunes a new classifier, whether or not any case is new."""
    registry, reference = settings.registry, settings.reference
    if reference is None:
        raise InputError("--whole needs the original photos. Set PADDYSCAN_REFERENCE to them.")

    def learn(cases: Sequence[LocalCase], out: Path) -> Decision:
        from inference.learning.whole_learning import learn_whole

        return learn_whole(registry, cases, reference, steps, settings.device, out)

    with _sole_run(settings) as (db, scratch):
        photos = lessons.photo_cases(db, Media(settings.data))
        return {"photo": _attempt(registry, "photo", photos, learn, scratch, again=True)}


@contextmanager
def _sole_run(settings: Settings) -> Iterator[tuple[Database, Path]]:
    try:
        lock = FileLock(settings.models / "retrain.lock").acquire(blocking=False)
    except Timeout:
        raise InputError("A retraining is already running.") from None
    # Copies of farmers' pictures live here alone, and a killed run's go with the next run.
    scratch = settings.models / "scratch"
    with lock, closing(connect(settings.database)) as db:
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        try:
            yield db, scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _attempt(
    registry: Registry,
    kind: Kind,
    cases: Sequence[LocalCase],
    learn: Learner,
    scratch: Path,
    again: bool = False,
) -> Decision:
    attempt = Attempt(base=registry.base_version(kind), keys=frozenset(x.key for x in cases))
    new = len(attempt.keys if again else attempt.keys - registry.already_tried(kind))
    if new < FEWEST_NEW:
        return Decision("too_few", new)
    replaced, candidate = registry.live_version(kind), scratch / f"{kind}.safetensors"
    decision, promoted = learn(cases, candidate), None
    if decision.reason == "promoted":
        decision = replace(decision, version=version_of(candidate))
        promoted = Version(
            kind=kind,
            version=decision.version,
            base=attempt.base,
            replaced=replaced,
            created=time.time(),
            cases=decision.cases,
            before=decision.before,
            after=decision.after,
        )
        registry.learnt_path(decision.version).parent.mkdir(exist_ok=True)
        candidate.replace(registry.learnt_path(decision.version))
    registry.record(kind, attempt, promoted)
    return decision
