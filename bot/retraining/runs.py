"""`paddyscan retrain`: learn from local cases, and promote only what passes the gate."""

import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout
from sqlite_utils import Database

from bot.config.settings import Settings
from bot.retraining import examples
from inference.errors import InputError
from inference.models.registry import Attempt, Registry, Role, Version, version_of
from inference.training.local.examples import TrainingExample
from inference.training.local.gate import FEWEST_NEW, Decision
from storage.database import connect
from storage.media import Media

Learner = Callable[[Sequence[TrainingExample], Path], Decision]
"""Writes the candidate to the path if it passes."""


def retrain(settings: Settings) -> dict[Role, Decision]:
    media, registry, reference = Media(settings.data), settings.registry, settings.reference

    def learn_photos(cases: Sequence[TrainingExample], out: Path) -> Decision:
        from inference.training.local.classifier import learn_photos

        return learn_photos(registry, cases, settings.device, out)

    def learn_boxes(cases: Sequence[TrainingExample], out: Path) -> Decision:
        from inference.training.local.detector import learn_boxes

        assert reference
        return learn_boxes(registry, cases, reference, settings.device, out)

    with _sole_run(settings) as (db, scratch):
        photos = examples.photo_cases(db, media)
        decisions: dict[Role, Decision] = {
            Role.CLASSIFIER: _attempt(registry, Role.CLASSIFIER, photos, learn_photos, scratch)
        }
        if reference:
            boxed = examples.boxed_cases(db, media, scratch)
            decisions[Role.DETECTOR] = _attempt(
                registry, Role.DETECTOR, boxed, learn_boxes, scratch
            )
        elif examples.has_boxes(db, media):
            decisions[Role.DETECTOR] = Decision("no_reference")
    return decisions


def retrain_whole(settings: Settings, steps: int | None) -> dict[Role, Decision]:
    """Fine-tunes a new classifier, whether or not any case is new."""
    registry, reference = settings.registry, settings.reference
    if reference is None:
        raise InputError("--whole needs the original photos. Set PADDYSCAN_REFERENCE to them.")

    def learn(cases: Sequence[TrainingExample], out: Path) -> Decision:
        from inference.training.local.whole import learn_whole

        return learn_whole(registry, cases, reference, steps, settings.device, out)

    with _sole_run(settings) as (db, scratch):
        photos = examples.photo_cases(db, Media(settings.data))
        return {
            Role.CLASSIFIER: _attempt(registry, Role.CLASSIFIER, photos, learn, scratch, again=True)
        }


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
    role: Role,
    cases: Sequence[TrainingExample],
    learn: Learner,
    scratch: Path,
    again: bool = False,
) -> Decision:
    attempt = Attempt(base=registry.base_version(role), keys=frozenset(x.key for x in cases))
    new = len(attempt.keys if again else attempt.keys - registry.already_tried(role))
    if new < FEWEST_NEW:
        return Decision("too_few", new)
    replaced, candidate = registry.live_version(role), scratch / f"{role}.safetensors"
    decision, promoted = learn(cases, candidate), None
    if decision.reason == "promoted":
        decision = replace(decision, version=version_of(candidate))
        promoted = Version(
            role=role,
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
    registry.record(role, attempt, promoted)
    return decision
