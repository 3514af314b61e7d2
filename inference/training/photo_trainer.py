"""Trains the classifier: heads on all the data, and a calibration from heads that lack some."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from inference.bundle import save_bundle
from inference.errors import InputError
from inference.labels import NOT_RICE
from inference.photo.classifier import Classifier, PhotoCard
from inference.photo.network import PhotoNetwork
from inference.training.calibrating import calibrate
from inference.training.dataset import Sample
from inference.training.folds import folds, sources_by_label
from inference.training.head_trainer import HeadTrainer, PhotoRecipe
from inference.training.reference import OTHER_FIELDS, Reference, packed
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
        self._classes = [*self._labels, NOT_RICE]
        self._symptoms = sorted(
            {
                (x.label, x.symptom)
                for x in self._training
                if x.symptom and x.label in recipe.separated
            }
        )
        if lacking := set(recipe.separated) - {label for label, _ in self._symptoms}:
            raise InputError(f"classes.toml separates {min(lacking)}, which has no symptoms.")
        self._symptom_classes = tuple(self._classes.index(label) for label, _ in self._symptoms)
        self._trained: dict[Sources, tuple[PhotoNetwork, Tensor]] = {}
        self._abroad: dict[Sources, list[tuple[Tensor, int]]] = {}

    def labels_without(self, left_out: Sources) -> set[str]:
        return {sample.label for sample in self._training if sample.source not in left_out}

    def sources_left_out_with(self, source: str) -> Sources:
        sources = sorted({sample.source for sample in self.samples})
        if source not in sources:
            raise InputError(f"There is no source {source}. There are {', '.join(sources)}.")
        return self._folds.get(source, frozenset([source]))

    def model(self, left_out: Sources = frozenset()) -> tuple[Classifier, Reference]:
        """No photo of a left-out source helps to train it or to set its thresholds."""
        network, replay_logits = self._network(left_out)
        home = self._photos(left_out, lambda x: x.split == "val" and x.source not in left_out)
        looks = (network.look(cached.tokens()) for cached in home)
        val_logits, val_descriptors = zip(
            *((x.base_logits, x.descriptor) for x in looks), strict=True
        )
        abroad = [
            x for fold in self._folds.values() if not fold & left_out for x in self._tried_on(fold)
        ]
        reference = Reference(
            replay_logits,
            torch.stack(val_logits),
            torch.stack(val_descriptors),
            self._numbers(home),
            torch.cat(
                [torch.empty(0, len(self._labels) + OTHER_FIELDS), *(x[None] for x, _ in abroad)]
            ),
            torch.tensor([number for _, number in abroad]).short(),
        )
        sources = sources_by_label([x for x in self._training if x.source not in left_out])
        single_source = [label for label in self._labels if len(sources[label]) < 2]
        card = PhotoCard(
            labels=tuple(self._labels),
            backbone=self._recipe.backbone,
            side=self._recipe.side,
            depth=len(network.centre),
            width=self._recipe.width,
            members=len(network.heads),
            symptom_classes=self._symptom_classes,
            calibration=calibrate(
                reference.trials(network, self._classes), self._labels, single_source
            ),
        )
        return Classifier(card, network), reference

    def _photos(self, left_out: Sources, wanted: Callable[[Sample], bool]) -> list[CachedView]:
        """Whole photos, of the labels that remain without these sources."""
        known = self.labels_without(left_out)
        whole = (cached for cached in self._views if cached.view.kind == "whole")
        return [x for x in whole if x.view.sample.label in known and wanted(x.view.sample)]

    def _numbers(self, views: Sequence[CachedView]) -> Tensor:
        return torch.tensor([self._classes.index(x.view.sample.label) for x in views]).short()

    def _outputs(self, views: Sequence[CachedView]) -> Tensor:
        outputs = [*self._symptoms, *((label, "") for label in self._classes)]
        kinds = ((cached.view.sample.label, cached.view.sample.symptom) for cached in views)
        return torch.tensor([outputs.index(x if x in outputs else (x[0], "")) for x in kinds])

    def _tried_on(self, fold: Sources) -> list[tuple[Tensor, int]]:
        if fold not in self._abroad:
            network, _ = self._network(fold)
            photos = self._photos(fold, lambda sample: sample.source in fold)
            # One photo a scene, or a scene that was shot thirty times would set the confidence.
            photos = list({cached.view.sample.group: cached for cached in photos}.values())
            readings = (packed(network.look(cached.tokens()).reading) for cached in photos)
            self._abroad[fold] = list(zip(readings, self._numbers(photos).tolist(), strict=True))
        return self._abroad[fold]

    def _network(self, left_out: Sources) -> tuple[PhotoNetwork, Tensor]:
        """And its logits for the photos that it remembers."""
        if left_out not in self._trained:
            views = [
                cached
                for cached in self._views
                if all(x.split == "train" and x.source not in left_out for x in cached.view.samples)
            ]
            lacking = ", ".join(sorted(left_out & self._folds.keys() or left_out))
            trainer = HeadTrainer(
                views,
                self._outputs(views),
                len(self._symptoms) + len(self._classes),
                self._recipe,
                self.device,
            )
            members = range(2 if left_out else self._recipe.members)
            heads = [
                trainer.train(seed, f"Without {lacking}" if lacking else "Classifier")
                for seed in members
            ]
            photos = [cached for cached in views if cached.view.kind == "whole"]
            network = (
                PhotoNetwork(heads, len(trainer.centre), len(photos), 0, self._symptom_classes)
                .to(self.device)
                .eval()
            )
            network.centre, network.spread = trainer.centre, trainer.spread
            network.memory_classes = self._numbers(photos)
            self._trained[left_out] = network, _memorise(network, photos)
        return self._trained[left_out]


def save_photo_model(path: Path, classifier: Classifier, reference: Reference) -> None:
    network = classifier.network.state_dict()
    save_bundle(path, classifier.card, network=network, reference=vars(reference))


def _memorise(network: PhotoNetwork, photos: Sequence[CachedView]) -> Tensor:
    seen = (network.pool(x.tokens())[:3] for x in tqdm(photos, "Remembering", disable=None))
    means, features, logits = map(torch.stack, zip(*seen, strict=True))
    _fit_principal_axes(network.scene, means)
    _fit_principal_axes(network.symptom, features)
    network.memory = network.describe(means, features)
    return logits


@torch.no_grad()
def _fit_principal_axes(layer: nn.Linear, rows: Tensor) -> None:
    variances, axes = (x[..., -layer.out_features :] for x in torch.linalg.eigh(rows.T.cov()))
    # Half whitened, so that neither the background nor noise decides what is alike.
    layer.weight.zero_()[: len(variances)] = (
        axes * (variances + 1e-3 * variances.max()) ** -0.25
    ).T
    layer.bias.copy_(-layer.weight @ rows.mean(0))
