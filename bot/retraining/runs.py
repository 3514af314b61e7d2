"""`paddyscan retrain`: learn from local cases, and promote only what passes the gate."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from sqlite_utils import Database

from bot.config.settings import Settings
from bot.retraining import examples
from bot.retraining.workspace import scratch_folder, sole_run
from inference.errors import InputError
from inference.models.promotion import FEWEST_NEW, Decision
from inference.models.registry import Attempt, Role, Version, version_of
from inference.training.local.examples import TrainingExample
from storage import consent
from storage.database import connect, transaction
from storage.media import Media

log = logging.getLogger(__name__)
Gatherer = Callable[[Database, Media, Path], Sequence[TrainingExample]]
"""Is given a scratch folder for any pictures that it unpacks."""
Learner = Callable[[Sequence[TrainingExample], Path], Decision]
"""Writes the candidate to the path if it passes."""
MOST_RESTARTS = 3


class _Withdrawn(Exception):
    """A case was erased, or its farmer turned training off, while it was being learnt from."""


def retrain(settings: Settings) -> dict[Role, Decision]:
    registry, reference = settings.registry, settings.reference

    def learn_photos(cases: Sequence[TrainingExample], out: Path) -> Decision:
        from inference.training.local.classifier import learn_photos

        return learn_photos(registry, cases, settings.device, out, settings.large_models)

    def learn_boxes(cases: Sequence[TrainingExample], out: Path) -> Decision:
        from inference.training.local.detector import learn_boxes

        assert reference
        return learn_boxes(registry, cases, reference, settings.device, out)

    with sole_run(settings):
        decisions = {Role.CLASSIFIER: train(settings, Role.CLASSIFIER, _photos, learn_photos)}
        if reference:
            decisions[Role.DETECTOR] = train(
                settings, Role.DETECTOR, examples.boxed_cases, learn_boxes
            )
            return decisions
        with closing(connect(settings.database)) as db:
            if examples.has_boxes(db, Media(settings.data)):
                decisions[Role.DETECTOR] = Decision("no_reference")
    return decisions


def retrain_whole(settings: Settings, steps: int | None) -> dict[Role, Decision]:
    """Fine-tunes a new classifier, whether or not any case is new."""
    registry, reference = settings.registry, settings.reference
    if reference is None:
        raise InputError("--whole needs the original photos. Set PADDYSCAN_REFERENCE to them.")

    def learn(cases: Sequence[TrainingExample], out: Path) -> Decision:
        from inference.training.local.whole import learn_whole

        return learn_whole(
            registry, cases, reference, steps, settings.device, out, settings.large_models
        )

    with sole_run(settings):
        return {Role.CLASSIFIER: train(settings, Role.CLASSIFIER, _photos, learn, again=True)}


def train(
    settings: Settings, role: Role, gather: Gatherer, learn: Learner, again: bool = False
) -> Decision:
    """Starts over without any case that is withdrawn on the way. `again` counts all as new."""
    if settings.registry.base_is_damaged(role):
        raise InputError(f"The {role} model in {settings.models} is damaged. Replace it first.")
    for _ in range(1 + MOST_RESTARTS):
        try:
            with scratch_folder(settings) as scratch:
                return _train_once(settings, role, gather, learn, again, scratch)
        except _Withdrawn:
            log.info("Cases were withdrawn during the retraining, so it starts over.")
    raise InputError("Cases kept being withdrawn during the retraining. Run it again.")


def _train_once(
    settings: Settings, role: Role, gather: Gatherer, learn: Learner, again: bool, scratch: Path
) -> Decision:
    registry, candidate = settings.registry, scratch / f"{role}.safetensors"
    with closing(connect(settings.database)) as db:
        db.execute("BEGIN")  # One snapshot, so that every case is among the allowed scans.
        allowed = consent.training_scans(db)
        cases = gather(db, Media(settings.data), scratch)
    senders = {case.farmer for case in cases}
    stems = {stem for stem, farmer_id in allowed.items() if farmer_id in senders}
    attempt = Attempt(base=registry.base_version(role), keys=frozenset(x.key for x in cases))
    new = len(attempt.keys if again else attempt.keys - registry.already_tried(role))
    if new < FEWEST_NEW:
        return Decision("too_few", new)
    replaced, promoted = registry.live_version(role), None
    try:
        decision = learn(cases, candidate)
    except Exception:
        with _still_allowed(settings, stems):  # An erased photo is a missing file to the learner.
            raise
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
    with _still_allowed(settings, stems):
        if promoted:
            registry.learnt_path(promoted.version).parent.mkdir(exist_ok=True)
            candidate.replace(registry.learnt_path(promoted.version))
        registry.record(role, attempt, promoted)
    return decision


@contextmanager
def _still_allowed(settings: Settings, stems: set[str]) -> Iterator[None]:
    """Holds the database's write lock, so that nobody withdraws between the check and the body."""
    with closing(connect(settings.database)) as db, transaction(db):
        if not stems <= consent.training_scans(db).keys():
            raise _Withdrawn
        yield


def _photos(db: Database, media: Media, _scratch: Path) -> Sequence[TrainingExample]:
    return examples.photo_cases(db, media)
