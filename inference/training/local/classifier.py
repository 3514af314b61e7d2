"""Teaches the classifier local cases. Its heads stay as they are, and a local term is added."""

import copy
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold
from torch import Tensor
from torch.nn import functional

from inference.models.classifier.model import Classifier
from inference.models.classifier.network import PhotoNetwork, Reading, closeness, likeness
from inference.models.devices import pick_device
from inference.models.promotion import Decision
from inference.models.registry import Registry, Role
from inference.models.second_look.model import SecondLook
from inference.models.second_look.reading import CombinedReading
from inference.pipelines.album import SAME_SHOT
from inference.training.classifier.calibrating import Trial, calibrate, strict_enough
from inference.training.classifier.trainer import save_photo_model
from inference.training.local.answers import (
    PhotoFeatures,
    features_of,
    final_readings,
    labels_given,
    labels_of,
)
from inference.training.local.base import CPU, Base
from inference.training.local.examples import TrainingExample, groups_of, weights_of
from inference.training.local.gate import FEWEST_GROUPS, Comparison, decide

WEIGHT_DECAY = 0.01
REPLAYS = (0.4, 1.6, 6.4)
"""The weight of keeping the answer for one training photo, against one reviewed local case. The
first that forgets little enough is used."""


@dataclass(frozen=True)
class LiveAnswers:
    """The live model on the local cases."""

    labels: NDArray[np.str_]
    seen: NDArray[np.bool_]
    """It trained on these, and cannot be made to answer as if it had not."""


def learn_photos(
    registry: Registry,
    cases: Sequence[TrainingExample],
    device: str,
    out: Path,
    large_models: bool = True,
) -> Decision:
    training, live = LocalTraining.against_live(registry, cases, pick_device(device), large_models)
    decision, candidate = training.learn(live)
    if candidate:
        save_photo_model(out, candidate, training.base.reference)
    return decision


class LocalTraining:
    """Models are compared by the answers that farmers would get, second look included."""

    def __init__(
        self,
        base: Base,
        cases: Sequence[TrainingExample],
        photos: Sequence[PhotoFeatures],
        second_look: SecondLook | None = None,
    ) -> None:
        self.base, self.cases, self._photos, self._second_look = base, cases, photos, second_look
        self._logits = torch.stack([photo.base_logits for photo in photos])
        self._descriptors = torch.stack([photo.descriptor for photo in photos])
        self._classes = torch.tensor([base.classes.index(case.label) for case in cases])
        repeats = (likeness(self._descriptors, self._descriptors) >= SAME_SHOT).numpy()
        np.fill_diagonal(repeats, True)
        self.weights, self.groups = weights_of(cases, repeats), groups_of(cases, repeats)

    @classmethod
    def against_live(
        cls,
        registry: Registry,
        cases: Sequence[TrainingExample],
        device: torch.device,
        large_models: bool,
    ) -> tuple["LocalTraining", LiveAnswers]:
        live = Classifier.load(registry.live_path(Role.CLASSIFIER), CPU)
        base = Base.load(registry.base_path(Role.CLASSIFIER))
        base = base.knowing({*live.card.labels, *(case.label for case in cases)})
        card = base.classifier.card
        second_look = SecondLook.load(card, device, threads=1) if large_models else None
        photos = features_of(base.classifier, second_look, [case.path for case in cases], device)
        kept = [case for case, photo in zip(cases, photos, strict=True) if photo]
        training = cls(base, kept, list(filter(None, photos)), second_look)
        if live.card.backbone == card.backbone:
            return training, training.answers_of(live)
        labels = labels_given(live, [case.path for case in kept], device, large_models)
        return training, LiveAnswers(
            labels, np.isin([x.key for x in kept], [*live.card.learnt_from])
        )

    def answers_of(self, live: Classifier) -> LiveAnswers:
        """For a live model on the base's heads. What it has learnt is learnt again by folds."""
        card = self.base.classifier.card
        columns = [*map(card.labels.index, live.card.labels), -1]
        photos = [replace(x, base_logits=x.base_logits[columns]) for x in self._photos]
        second_look = self._second_look
        if second_look and not second_look.suits(live.card):
            second_look = None
        labels = labels_of(final_readings(live, second_look, photos), live.card.labels).astype("O")
        its_own = np.array([case.key in live.card.learnt_from for case in self.cases])
        card = card.model_copy(update={"calibration": live.card.calibration})
        for train, test in self._folds():
            if len(known := test[its_own[test]]):
                again = Classifier(card, self._network(train[its_own[train]]))
                readings = final_readings(again, second_look, [self._photos[x] for x in known])
                labels[known] = labels_of(readings, card.labels)
        return LiveAnswers(labels.astype(str), np.zeros(len(labels), bool))

    def learn(self, live: LiveAnswers) -> tuple[Decision, Classifier | None]:
        fair = ~np.isin(self.groups, self.groups[live.seen])
        if len(set(self.groups[fair])) < FEWEST_GROUPS:
            return Decision("too_few", len(self.cases)), None
        for replay in REPLAYS:
            network = self._network(np.arange(len(self.cases)), replay)
            if not (reference := self._on_reference(network)).forgets():
                break
        by_row: dict[int, Reading] = {}
        for train, test in self._folds():
            fold = self._network(train, replay)
            by_row |= zip(test, fold.read(self._logits[test], self._descriptors[test]), strict=True)
        held_out = [by_row[row] for row in range(len(self.cases))]
        candidate = self._calibrated(network, held_out)
        final = final_readings(candidate, self._second_look, self._photos, held_out)
        labels = np.array([case.label for case in self.cases])
        right = labels_of(final, candidate.card.labels) == labels
        local = Comparison(labels, live.labels == labels, right, self.weights * fair, self.groups)
        decision = decide(local, np.array([case.reviewed for case in self.cases]), reference)
        if decision.reason != "promoted":
            return decision, None
        needed = self._second_look_threshold(final, right)
        return decision, Classifier(
            candidate.card.model_copy(update={"second_look_from": needed}), network
        )

    def _calibrated(self, network: PhotoNetwork, held_out: Sequence[Reading]) -> Classifier:
        trials = self.base.reference.trials(network, self.base.classes) + [
            Trial(reading, case.label, "reviewed" if case.reviewed else "tapped")
            for reading, case, weight in zip(held_out, self.cases, self.weights, strict=True)
            # Drawn by weight, so that one farmer cannot steer the thresholds either.
            if weight >= case.trust * _fixed_draw(case.key)
        ]
        card = self.base.classifier.card
        changes = {
            "calibration": calibrate(trials, card.labels, card.calibration.single_source),
            "learnt_from": frozenset(case.key for case in self.cases),
        }
        return Classifier(card.model_copy(update=changes), network)

    def _second_look_threshold(self, final: Sequence[Reading], right: NDArray[np.bool_]) -> float:
        rows = [
            row
            for row, case in enumerate(self.cases)
            if case.reviewed and isinstance(final[row], CombinedReading)
        ]
        if not (self._second_look and rows):
            return 0
        calibration = self._second_look.card.calibration
        chances = np.array([calibration.rightness.chance(final[x].predictors()) for x in rows])
        return strict_enough(chances, right[rows], calibration.diagnosis_from)

    def _folds(self) -> Iterable[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        enough = len(set(self.groups)) >= FEWEST_GROUPS
        return GroupKFold(FEWEST_GROUPS).split(self.groups, groups=self.groups) if enough else ()

    def _on_reference(self, candidate: PhotoNetwork) -> Comparison:
        reference, classes = self.base.reference, self.base.classes
        labels = np.array(classes)[reference.val_classes.numpy()]
        before, after = (
            labels_of(network.read(reference.val_logits, reference.val_descriptors), classes)
            == labels
            for network in (self.base.classifier.network, candidate)
        )
        return Comparison(labels, before, after, np.ones(len(labels)), np.arange(len(labels)))

    def _network(self, rows: NDArray[np.intp], replay: float = REPLAYS[0]) -> PhotoNetwork:
        network = copy.deepcopy(self.base.classifier.network)
        if len(rows := rows[self.weights[rows] > 0]):
            network.local_say = self._fit(rows, replay)
            network.memory = torch.cat([network.memory, self._descriptors[rows]])
            network.memory_classes = torch.cat(
                [network.memory_classes, self._classes[rows].short()]
            )
        return network

    def _fit(self, rows: NDArray[np.intp], replay: float) -> Tensor:
        """Kernel logistic regression on top of the heads, held still on the training set."""
        descriptors, old_logits = self._descriptors[rows], self.base.reference.replay_logits
        local = closeness(descriptors, descriptors)
        strengths, axes = (x[..., -400:] for x in torch.linalg.eigh(local))
        basis: Tensor = axes * strengths.clamp(min=1e-3).rsqrt()
        local, old = (
            local @ basis,
            closeness(self.base.classifier.network.memory, descriptors) @ basis,
        )
        weights, old_chances = torch.tensor(self.weights[rows]).float(), old_logits.softmax(1)
        coefficients = torch.zeros(basis.shape[1], old_logits.shape[1], requires_grad=True)
        optimiser = torch.optim.LBFGS([coefficients], max_iter=60, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimiser.zero_grad()
            chances = (self._logits[rows] + local @ coefficients).softmax(1)[
                range(len(rows)), self._classes[rows]
            ]
            # The floor bounds what one wrong label can pull.
            total: Tensor = (
                -(weights * (chances + 0.02).log()).sum()
                + WEIGHT_DECAY * coefficients.square().sum()
            )
            total = total + replay * functional.cross_entropy(
                old_logits + old @ coefficients, old_chances, reduction="sum"
            )
            total.backward()
            return total

        optimiser.step(loss)
        return basis @ coefficients.detach()


def _fixed_draw(key: str) -> float:
    """A number in (0, 1] that looks random, and is always the same for one key."""
    return (int(hashlib.sha256(key.encode()).hexdigest()[:4], 16) + 1) / 2**16
