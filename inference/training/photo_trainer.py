"""Trains the classifier: heads on all the data, and a calibration from heads that lack some."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from inference.bundle import save_bundle
from inference.errors import InputError
from inference.labels import NOT_RICE
from inference.photo.classifier import Classifier, PhotoCard
from inference.photo.network import SIGNATURE_LENGTH, PhotoNetwork
from inference.training.calibrating import Trial, calibrate
from inference.training.dataset import Sample
from inference.training.folds import folds, sources_by_label
from inference.training.head_trainer import PhotoRecipe, train_head
from inference.training.token_cache import CachedView, tokenised
from inference.training.views import View, single_label_views

Sources = frozenset[str]


class PhotoTraining:
    """Learns from `train`. Thresholds come from `val` and from left-out sources, never `test`."""

    def __init__(
        self, samples: Sequence[Sample], recipe: PhotoRecipe, device: torch.device
    ) -> None:
        self.samples, self.device, self._recipe = samples, device, recipe
        self._training = [sample for sample in samples if sample.split == "train"]
        self._labels = sorted(self.labels_without(frozenset()) - {NOT_RICE})
        validation = [
            x for x in samples if x.split == "val" and x.label in (*self._labels, NOT_RICE)
        ]
        if len(self._labels) < 2 or all(sample.label == NOT_RICE for sample in validation):
            raise InputError("Training needs `train` photos of two rice labels, and `val` photos.")
        views = [*single_label_views(self._training), *map(View, validation)]
        self._views = tokenised(views, recipe.backbone, recipe.side, device)
        self._folds = folds(self._training)
        self._networks: dict[Sources, PhotoNetwork] = {}
        self._trials: dict[Sources, list[Trial]] = {}
        self._mean_tokens: dict[Path, Tensor] = {}

    def labels_without(self, left_out: Sources) -> set[str]:
        return {sample.label for sample in self._training if sample.source not in left_out}

    def save(self, path: Path) -> None:
        classifier = self._classifier(frozenset())
        save_bundle(path, classifier.card, classifier.network.state_dict())

    def classifier_without(self, source: str) -> tuple[Classifier, Sources]:
        """And all the sources that it lacks. None of their photos helps to set its thresholds."""
        sources = sorted({sample.source for sample in self.samples})
        if source not in sources:
            raise InputError(f"There is no source {source}. There are {', '.join(sources)}.")
        left_out = self._folds.get(source, frozenset([source]))
        return self._classifier(left_out), left_out

    def _classifier(self, left_out: Sources) -> Classifier:
        network = self._network(left_out)
        trials = self._try(network, left_out, abroad=False)
        for fold in self._folds.values():
            if not fold & left_out:
                if fold not in self._trials:
                    self._trials[fold] = self._try(self._network(fold), fold, abroad=True)
                trials += self._trials[fold]
        sources = sources_by_label([x for x in self._training if x.source not in left_out])
        card = PhotoCard(
            labels=tuple(self._labels),
            backbone=self._recipe.backbone,
            side=self._recipe.side,
            depth=len(network.centre),
            width=self._recipe.width,
            members=len(network.heads),
            remembered=len(network.memory),
            calibration=calibrate(trials, [x for x in self._labels if len(sources[x]) < 2]),
        )
        return Classifier(card, network)

    def _try(self, network: PhotoNetwork, left_out: Sources, abroad: bool) -> list[Trial]:
        known, trials = self.labels_without(left_out), []
        for cached in self._views:
            sample = cached.view.sample
            away = sample.source in left_out
            wanted = away if abroad else sample.split == "val" and not away
            if wanted and cached.view.kind == "whole" and sample.label in known:
                reading = network.look(cached.tokens()).reading
                trials.append(
                    Trial(reading, self._labels[reading.logits.argmax()], sample.label, abroad)
                )
        return trials

    def _network(self, left_out: Sources) -> PhotoNetwork:
        if left_out not in self._networks:
            views = [
                cached
                for cached in self._views
                if all(x.split == "train" and x.source not in left_out for x in cached.view.samples)
            ]
            classes = [*self._labels, NOT_RICE]
            network = self._remembering([x for x in views if x.view.kind == "whole"], classes)
            title = (
                f"Without {', '.join(sorted(left_out & self._folds.keys() or left_out))}"
                if left_out
                else "Classifier"
            )
            for member in range(1 if left_out else self._recipe.members):
                network.heads.append(
                    train_head(views, classes, network, self._recipe, member, title)
                )
            self._networks[left_out] = network.eval()
        return self._networks[left_out]

    def _remembering(self, photos: Sequence[CachedView], classes: list[str]) -> PhotoNetwork:
        """A network without heads yet, which knows these photos' statistics and signatures."""
        for cached in photos:
            if cached.path not in self._mean_tokens:
                self._mean_tokens[cached.path] = torch.tensor(cached.tokens()).float().mean((0, 1))
        means = torch.stack([self._mean_tokens[cached.path] for cached in photos])
        some = np.concatenate([x.tokens()[::3, ::3] for x in photos[:: len(photos) // 300 + 1]])
        network = PhotoNetwork([], means.shape[1], len(photos))
        network.centre, network.spread = means.mean(0), torch.tensor(some).float().std((0, 1)) + 0.1
        means = network.standardised(means)
        variances, axes = (x[..., -SIGNATURE_LENGTH:] for x in torch.linalg.eigh(means.T.cov()))
        # Half whitened, so that neither the background nor noise decides what is alike.
        network.projection[:, : len(variances)] = (
            axes * (variances + 1e-3 * variances.max()) ** -0.25
        )
        network.memory = network.signatures(means)
        network.memory_classes = torch.tensor(
            [classes.index(x.view.sample.label) for x in photos]
        ).short()
        return network.to(self.device)
