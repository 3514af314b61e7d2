"""`paddyscan retrain`: learn from local cases, and promote only what passes the gate."""

import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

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


def retrain(
    settings: Settings, whole: bool = False, steps: int | None = None
) -> dict[Kind, Decision]:
    """`whole` fine-tunes a new classifier for `steps`, whether or not any case is new."""
    if whole and settings.reference is None:
        raise InputError("--whole needs the original photos. Set PADDYSCAN_REFERENCE to them.")
    media, registry = Media(settings.data), settings.registry

    def learn_photos(cases: Sequence[LocalCase], out: Path) -> Decision:
        from inference.learning.photo_learning import learn_photos
        from inference.learning.whole_learning import learn_whole

        if whole and settings.reference:
            return learn_whole(registry, cases, settings.reference, steps, settings.device, out)
        return learn_photos(registry, cases, settings.device, out)

    def learn_boxes(cases: Sequence[LocalCase], out: Path) -> Decision:
        from inference.learning.clip_learning import learn_boxes

        assert settings.reference
        return learn_boxes(registry, cases, settings.reference, settings.device, out)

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
            photos = lessons.photo_cases(db, media)
            decisions: dict[Kind, Decision] = {
                "photo": _attempt(registry, "photo", photos, learn_photos, scratch, again=whole)
            }
            if whole:
                return decisions
            if settings.reference:
                boxed = lessons.boxed_cases(db, media, scratch)
                decisions["clip"] = _attempt(registry, "clip", boxed, learn_boxes, scratch)
            elif lessons.has_boxes(db, media):
                decisions["clip"] = Decision("no_reference")
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    return decisions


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
