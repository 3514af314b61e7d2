"""Teaches the classifier local cases. Its heads stay as they are, and a local term is added."""

import copy
import hashlib
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from joblib import cpu_count
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from inference.errors import MediaError
from inference.labels import NOT_RICE
from inference.media.photos import read_photo, squeezed
from inference.models.classifier.model import Classifier
from inference.models.classifier.network import PhotoNetwork, Reading, closeness, likeness
from inference.models.devices import pick_device
from inference.models.registry import Registry, Role
from inference.models.runtime import load_extractor
from inference.pipelines.album import SAME_SHOT
from inference.training.classifier.calibrating import Trial, calibrate
from inference.training.classifier.trainer import save_photo_model
from inference.training.local.base import CPU, Base
from inference.training.local.examples import TrainingExample, groups_of, weights_of
from inference.training.local.gate import FEWEST_GROUPS, Comparison, Decision, decide

STIFFNESS = 0.01
REPLAYS = (0.4, 1.6, 6.4)
"""What keeping its answer for one training photo weighs, against one reviewed local case. The first
that forgets little enough is used."""
Seen = tuple[Tensor, Tensor]
"""The heads' logits for a photo, and its descriptor."""


@dataclass(frozen=True)
class Rival:
    """The live model on the local cases."""

    said: NDArray[np.str_]
    seen: NDArray[np.bool_]
    """It trained on these, and cannot be made to answer as if it had not."""


def learn_photos(
    registry: Registry, cases: Sequence[TrainingExample], device: str, out: Path
) -> Decision:
    lesson, rival = Lesson.against_live(registry, cases, pick_device(device))
    decision, candidate = lesson.learn(rival)
    if candidate:
        save_photo_model(out, candidate, lesson.base.reference)
    return decision


def labels_given(
    classifier: Classifier, paths: Sequence[Path], device: torch.device
) -> NDArray[np.str_]:
    classes = [*classifier.card.labels, NOT_RICE]
    return np.array(
        [
            _said(classifier.network.read(x[0][None], x[1][None]), classes)[0] if x else ""
            for x in _looks(classifier, paths, device)
        ]
    )


def _looks(
    classifier: Classifier, paths: Sequence[Path], device: torch.device
) -> list[Seen | None]:
    card = classifier.card
    extract = load_extractor(card.backbone, device, threads=1)

    def look_at(path: Path) -> Seen | None:
        try:
            pixels = squeezed(read_photo(path).image, (card.side, card.side))
        except MediaError:  # Its farmer has asked to be forgotten meanwhile.
            return None
        look = classifier.activations(extract(pixels))
        return look.base_logits, look.descriptor

    with ThreadPoolExecutor(cpu_count()) as pool:
        return list(tqdm(pool.map(look_at, paths), "Reading cases", len(paths), disable=None))


class Lesson:
    def __init__(self, base: Base, cases: Sequence[TrainingExample], looks: Sequence[Seen]) -> None:
        self.base, self.cases = base, cases
        self._logits, self._descriptors = map(torch.stack, zip(*looks, strict=True))
        self._classes = torch.tensor([base.classes.index(case.label) for case in cases])
        repeats = (likeness(self._descriptors, self._descriptors) >= SAME_SHOT).numpy() | np.eye(
            len(cases), dtype=bool
        )
        self.weights, self.groups = weights_of(cases, repeats), groups_of(cases, repeats)

    @classmethod
    def against_live(
        cls, registry: Registry, cases: Sequence[TrainingExample], device: torch.device
    ) -> tuple["Lesson", Rival]:
        live = Classifier.load(registry.live_path(Role.CLASSIFIER), CPU)
        base = Base.load(registry.base_path(Role.CLASSIFIER))
        base = base.knowing({*live.card.labels, *(case.label for case in cases)})
        looks = _looks(base.classifier, [case.path for case in cases], device)
        kept = [case for case, look in zip(cases, looks, strict=True) if look]
        lesson = cls(base, kept, list(filter(None, looks)))
        if live.card.backbone == base.classifier.card.backbone:
            return lesson, lesson.rival(live)
        seen = np.array([case.key in live.card.learnt_from for case in kept])
        return lesson, Rival(labels_given(live, [case.path for case in kept], device), seen)

    def rival(self, live: Classifier) -> Rival:
        """For a live model on the base's heads. What it has learnt is learnt again by folds."""
        base_labels, classes = self.base.classifier.card.labels, [*live.card.labels, NOT_RICE]
        columns = [base_labels.index(x) for x in live.card.labels]
        readings = live.network.read(self._logits[:, [*columns, -1]], self._descriptors)
        said = _said(readings, classes).astype(object)
        its_own = np.array([case.key in live.card.learnt_from for case in self.cases])
        for train, test in self._folds():
            if len(known := test[its_own[test]]):
                again = self._network(train[its_own[train]])
                said[known] = _said(self._read(again, known), self.base.classes)
        return Rival(said.astype(str), np.zeros(len(said), bool))

    def learn(self, rival: Rival) -> tuple[Decision, Classifier | None]:
        fair = ~np.isin(self.groups, self.groups[rival.seen])
        if len(set(self.groups[fair])) < FEWEST_GROUPS:
            return Decision("too_few", len(self.cases)), None
        for replay in REPLAYS:
            candidate = self._network(np.arange(len(self.cases)), replay)
            if not (reference := self._on_reference(candidate)).forgets():
                break
        readings: dict[int, Reading] = {}
        for train, test in self._folds():
            readings |= zip(test, self._read(self._network(train, replay), test), strict=True)
        held_out = [readings[number] for number in range(len(self.cases))]
        labels, classes = np.array([case.label for case in self.cases]), self.base.classes
        local = Comparison(
            labels,
            rival.said == labels,
            _said(held_out, classes) == labels,
            self.weights * fair,
            self.groups,
        )
        reviewed = np.array([case.reviewed for case in self.cases])
        decision = decide(local, reviewed, reference)
        if decision.reason != "promoted":
            return decision, None
        trials = self.base.reference.trials(candidate, classes) + [
            Trial(reading, case.label, "reviewed" if case.reviewed else "tapped")
            for reading, case, weight in zip(held_out, self.cases, self.weights, strict=True)
            # Drawn by weight, so that one farmer cannot steer the thresholds either.
            if weight
            >= case.trust * (int(hashlib.sha256(case.key.encode()).hexdigest()[:4], 16) + 1) / 2**16
        ]
        card = self.base.classifier.card
        changes = {
            "calibration": calibrate(trials, card.labels, card.calibration.single_source),
            "learnt_from": frozenset(case.key for case in self.cases),
        }
        return decision, Classifier(card.model_copy(update=changes), candidate)

    def _folds(self) -> Iterable[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        enough = len(set(self.groups)) >= FEWEST_GROUPS
        return GroupKFold(FEWEST_GROUPS).split(self.groups, groups=self.groups) if enough else ()

    def _read(self, network: PhotoNetwork, rows: NDArray[np.intp]) -> list[Reading]:
        return network.read(self._logits[rows], self._descriptors[rows])

    def _on_reference(self, candidate: PhotoNetwork) -> Comparison:
        reference, classes = self.base.reference, self.base.classes
        labels = np.array(classes)[reference.val_classes.numpy()]
        before, after = (
            _said(network.read(reference.val_logits, reference.val_descriptors), classes) == labels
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
        say = torch.zeros(basis.shape[1], old_logits.shape[1], requires_grad=True)
        optimiser = torch.optim.LBFGS([say], max_iter=60, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimiser.zero_grad()
            chances = (self._logits[rows] + local @ say).softmax(1)[
                range(len(rows)), self._classes[rows]
            ]
            # The floor bounds what one wrong label can pull.
            total: Tensor = (
                -(weights * (chances + 0.02).log()).sum() + STIFFNESS * say.square().sum()
            )
            total = total + replay * functional.cross_entropy(
                old_logits + old @ say, old_chances, reduction="sum"
            )
            total.backward()
            return total

        optimiser.step(loss)
        return basis @ say.detach()


def _said(readings: Sequence[Reading], classes: Sequence[str]) -> NDArray[np.str_]:
    return np.array([NOT_RICE if x.not_rice_logit > 0 else classes[x.likeliest] for x in readings])
