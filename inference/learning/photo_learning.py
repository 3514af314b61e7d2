"""Teaches the classifier local cases. Its heads stay as they are, and a local term is added."""

import copy
import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from inference.bundle import load_bundle
from inference.errors import MediaError
from inference.labels import NOT_RICE
from inference.learning.cases import LocalCase, groups_of, weights_of
from inference.learning.gate import Comparison, Decision, decide
from inference.media.photos import read_photo, squeezed
from inference.photo.classifier import Classifier, PhotoCard
from inference.photo.combining import SAME_SHOT
from inference.photo.network import PhotoNetwork, Reading, closeness, likeness
from inference.registry import Registry
from inference.runtime import load_tokeniser, pick_device
from inference.training.calibrating import Trial, calibrate
from inference.training.photo_trainer import save_photo_model
from inference.training.reference import Reference, widened

FOLDS = 5
STIFFNESS = 0.01
REPLAY = 0.2
"""What keeping its answer for one training photo weighs, against one reviewed local case."""
_CPU = torch.device("cpu")


@dataclass(frozen=True)
class Base:
    classifier: Classifier
    reference: Reference

    @classmethod
    def load(cls, path: Path) -> "Base":
        bundle = load_bundle(path, PhotoCard)
        classifier = Classifier.build(bundle.card, bundle.part("network"), _CPU, bundle.version)
        return cls(classifier, Reference.from_tensors(bundle.part("reference")))

    @property
    def classes(self) -> list[str]:
        return [*self.classifier.card.labels, NOT_RICE]

    def knowing(self, labels: set[str]) -> "Base":
        """With a class for each of these labels that it lacks."""
        card, new = self.classifier.card, sorted(labels - set(self.classes))
        tensors = self.classifier.network.state_dict()
        for name, tensor in tensors.items():
            if name.endswith("classify.weight"):
                tensors[name] = widened(tensor.T, len(new), offset=0).T
            elif name.endswith(("classify.bias", "local_say")):
                tensors[name] = widened(tensor, len(new))
        classes = tensors["memory_classes"]
        tensors["memory_classes"] = classes + len(new) * (classes == len(card.labels))
        single_source = (*card.calibration.single_source, *new)
        calibration = card.calibration.model_copy(update={"single_source": single_source})
        card = card.model_copy(update={"labels": (*card.labels, *new), "calibration": calibration})
        return Base(
            Classifier.build(card, tensors, _CPU), self.reference.with_new_classes(len(new))
        )


def learn_photos(
    registry: Registry, cases: Sequence[LocalCase], device: str, out: Path
) -> Decision:
    base = Base.load(registry.base_path("photo"))
    live = Classifier.load(registry.live_path("photo"), _CPU)
    base = base.knowing({*live.card.labels, *(case.label for case in cases)})
    card = base.classifier.card
    tokenise = load_tokeniser(card.backbone, pick_device(device), threads=1)

    def look_at(case: LocalCase) -> tuple[Tensor, Tensor] | None:
        try:
            pixels = squeezed(read_photo(case.path).image, (card.side, card.side))
        except MediaError:  # Its farmer has asked to be forgotten meanwhile.
            return None
        look = base.classifier.look(tokenise(pixels))
        return look.base_logits, look.descriptor

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        looks = list(tqdm(pool.map(look_at, cases), "Reading cases", len(cases), disable=None))
    kept = [case for case, look in zip(cases, looks, strict=True) if look]
    decision, candidate = Lesson(base, kept, list(filter(None, looks))).learn(live)
    if candidate:
        save_photo_model(out, candidate, base.reference)
    return decision


class Lesson:
    """`looks` holds the base model's logits and descriptor for each case."""

    def __init__(
        self, base: Base, cases: Sequence[LocalCase], looks: Sequence[tuple[Tensor, Tensor]]
    ) -> None:
        self._base, self._cases = base, cases
        self._logits, self._descriptors = map(torch.stack, zip(*looks, strict=True))
        self._classes = torch.tensor([base.classes.index(case.label) for case in cases])
        repeats = (likeness(self._descriptors, self._descriptors) >= SAME_SHOT).numpy() | np.eye(
            len(cases), dtype=bool
        )
        self._weights, self._groups = weights_of(cases, repeats), groups_of(cases, repeats)

    def learn(self, live: Classifier) -> tuple[Decision, Classifier | None]:
        if len(set(self._groups)) < FOLDS:
            return Decision("too_few", len(self._cases)), None
        everything = np.arange(len(self._cases))
        candidate = self._network(everything)
        held_out, live_said = self._cross_validate(live)
        labels, classes = np.array([case.label for case in self._cases]), self._base.classes
        local = Comparison(
            labels,
            live_said == labels,
            _said(held_out, classes) == labels,
            self._weights,
            self._groups,
        )
        reviewed = np.array([case.reviewed for case in self._cases])
        decision = decide(local, reviewed, self._on_reference(candidate))
        if decision.reason != "promoted":
            return decision, None
        trials = self._base.reference.trials(candidate, classes) + [
            Trial(reading, case.label, "reviewed" if case.reviewed else "tapped")
            for reading, case, weight in zip(held_out, self._cases, self._weights, strict=True)
            # Drawn by weight, so that one farmer cannot steer the thresholds either.
            if weight
            >= case.trust * (int(hashlib.sha256(case.key.encode()).hexdigest()[:4], 16) + 1) / 2**16
        ]
        card = self._base.classifier.card
        changes = {
            "calibration": calibrate(trials, card.labels, card.calibration.single_source),
            "learnt_from": frozenset(case.key for case in self._cases),
        }
        return decision, Classifier(card.model_copy(update=changes), candidate)

    def _cross_validate(self, live: Classifier) -> tuple[list[Reading], NDArray[np.str_]]:
        """For each case, the reading of a candidate that lacked it, and the live model's label."""
        classes = self._base.classes
        its_own = np.array([case.key in live.card.learnt_from for case in self._cases])
        live_said = _said(self._read_by(live), [*live.card.labels, NOT_RICE]).astype(object)
        readings: dict[int, Reading] = {}
        for train, test in GroupKFold(FOLDS).split(self._groups, groups=self._groups):
            readings |= zip(test, self._read(self._network(train), test), strict=True)
            # Where the live model has learnt a case, it is learnt again without that fold.
            if len(known := test[its_own[test]]):
                live_said[known] = _said(
                    self._read(self._network(train[its_own[train]]), known), classes
                )
        return [readings[number] for number in range(len(self._cases))], live_said

    def _read_by(self, live: Classifier) -> list[Reading]:
        base_labels = self._base.classifier.card.labels
        columns = [base_labels.index(x) for x in live.card.labels]
        return live.network.read(self._logits[:, [*columns, -1]], self._descriptors)

    def _read(self, network: PhotoNetwork, rows: NDArray[np.intp]) -> list[Reading]:
        return network.read(self._logits[rows], self._descriptors[rows])

    def _on_reference(self, candidate: PhotoNetwork) -> Comparison:
        reference, classes = self._base.reference, self._base.classes
        labels = np.array(classes)[reference.val_classes.numpy()]
        before, after = (
            _said(network.read(reference.val_logits, reference.val_descriptors), classes) == labels
            for network in (self._base.classifier.network, candidate)
        )
        return Comparison(labels, before, after, np.ones(len(labels)), np.arange(len(labels)))

    def _network(self, rows: NDArray[np.intp]) -> PhotoNetwork:
        network = copy.deepcopy(self._base.classifier.network)
        if len(rows := rows[self._weights[rows] > 0]):
            network.local_say = self._fit(rows)
            network.memory = torch.cat([network.memory, self._descriptors[rows]])
            network.memory_classes = torch.cat(
                [network.memory_classes, self._classes[rows].short()]
            )
        return network

    def _fit(self, rows: NDArray[np.intp]) -> Tensor:
        """Kernel logistic regression on top of the heads, held still on the training set."""
        descriptors, old_logits = self._descriptors[rows], self._base.reference.replay_logits
        local = closeness(descriptors, descriptors)
        strengths, axes = (x[..., -400:] for x in torch.linalg.eigh(local))
        basis: Tensor = axes * strengths.clamp(min=1e-3).rsqrt()
        local, old = (
            local @ basis,
            closeness(self._base.classifier.network.memory, descriptors) @ basis,
        )
        weights, old_chances = torch.tensor(self._weights[rows]).float(), old_logits.softmax(1)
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
            total = total + REPLAY * functional.cross_entropy(
                old_logits + old @ say, old_chances, reduction="sum"
            )
            total.backward()
            return total

        optimiser.step(loss)
        return basis @ say.detach()


def _said(readings: Sequence[Reading], classes: Sequence[str]) -> NDArray[np.str_]:
    return np.array([NOT_RICE if x.not_rice_logit > 0 else classes[x.likeliest] for x in readings])
