"""Trains the classifier on all the data, and calibrates it by networks that each lack a source."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from inference.data.dataset import Sample, one_a_scene
from inference.errors import InputError
from inference.labels import NOT_RICE
from inference.models.classifier.model import Classifier, PhotoCard
from inference.models.classifier.network import Look, PhotoNetwork
from inference.models.model_file import save_bundle
from inference.models.runtime import CACHE
from inference.tokens import BackboneSpec, Tokens
from inference.training.calibrating import calibrate
from inference.training.folds import folds, sources_by_label
from inference.training.head_trainer import HeadTrainer
from inference.training.recipe import FROZEN, PhotoRecipe, Taught
from inference.training.reference import OTHER_FIELDS, Reference, packed
from inference.training.token_cache import CachedView, tokenised
from inference.training.tuning import Tuner
from inference.training.views import View, drawn_views, single_label_views

Sources = frozenset[str]
FOLD_SHARE = 0.3
"""A network that lacks a source is tuned for this share of the steps, to bound the cost."""
SECONDING_SHARE = 0.8
"""The heads that are added after tuning take this share of its steps."""


@dataclass(frozen=True)
class Trained:
    backbone: BackboneSpec
    network: PhotoNetwork
    replay_logits: Tensor
    """For the photos that it remembers."""


class PhotoTraining:
    """Learns from `train`. Thresholds come from `val` and from left-out sources, never `test`."""

    def __init__(
        self,
        samples: Sequence[Sample],
        recipe: PhotoRecipe,
        device: torch.device,
        cache: Path = CACHE,
    ) -> None:
        self.samples, self.device, self._recipe = samples, device, recipe
        self._cache = cache
        self._training = [sample for sample in samples if sample.split == "train"]
        self._labels = sorted(self.labels_without(frozenset()) - {NOT_RICE})
        if len(self._labels) < 2 or not any(
            x.split == "val" and x.label in self._labels for x in samples
        ):
            raise InputError("Training needs `train` photos of two rice labels, and `val` photos.")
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
        self._output_count = len(self._symptoms) + len(self._classes)
        self._trained: dict[Sources, Trained] = {}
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
        trained = self.trained(left_out)
        network = trained.network
        home = [x for x in self._known(left_out) if x.split == "val" and x.source not in left_out]
        val_logits, val_descriptors = zip(
            *((x.base_logits, x.descriptor) for x in self._looks(trained, home)), strict=True
        )
        abroad = [
            x for fold in self._folds.values() if not fold & left_out for x in self._tried_on(fold)
        ]
        reference = Reference(
            trained.replay_logits,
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
            backbone=trained.backbone,
            side=self._recipe.side,
            depth=network.depth,
            width=self._recipe.width,
            members=len(network.heads),
            earlier=network.earlier,
            averaging=self._recipe.method == "published",
            symptom_classes=self._symptom_classes,
            calibration=calibrate(
                reference.trials(network, self._classes), self._labels, single_source
            ),
        )
        return Classifier(card, network), reference

    def trained(self, left_out: Sources) -> Trained:
        if left_out not in self._trained:
            samples = [sample for sample in self._training if sample.source not in left_out]
            taught, scenes = self._teach(samples, left_out), one_a_scene(samples)
            sizes = len(taught.centre) // (2 if taught.earlier else 1), len(scenes), 0
            network = PhotoNetwork(taught.heads, *sizes, self._symptom_classes, taught.earlier)
            network.to(self.device).eval()
            network.centre, network.spread = taught.centre, taught.spread
            network.memory_classes = self._numbers(scenes)
            logits = _memorise(network, self._tokens(taught.backbone, scenes))
            self._trained[left_out] = Trained(taught.backbone, network, logits)
        return self._trained[left_out]

    def _teach(self, samples: Sequence[Sample], left_out: Sources) -> Taught:
        lacking = ", ".join(sorted(left_out & self._folds.keys() or left_out))
        title, recipe = f"Without {lacking}" if lacking else "Classifier", self._recipe
        if recipe.method == "frozen":
            # Drawn from all the sources and then filtered, so that every fold shares one cache.
            views = [
                view
                for view in single_label_views(self._training)
                if not any(sample.source in left_out for sample in view.samples)
            ]
            cached = tokenised(views, recipe.backbone, recipe.side, self.device, self._cache)
            return self._head_trainer(cached, recipe).run(2 if left_out else 4, title, self._cache)
        if left_out:
            recipe = replace(recipe, steps=max(1, round(FOLD_SHARE * recipe.steps)))
        tuner = Tuner(samples, self._outputs(samples), self._output_count, recipe, self.device)
        tuned = tuner.run(title, self._cache)
        return tuned if recipe.method == "published" else self._seconded(tuned, samples, title)

    def _seconded(self, tuned: Taught, samples: Sequence[Sample], title: str) -> Taught:
        """Adds heads that learn from other views and another layer, and so make other mistakes."""
        scenes, steps = one_a_scene(samples), self._recipe.steps
        views = single_label_views(scenes) + drawn_views(scenes)
        recipe = replace(
            FROZEN,
            backbone=tuned.backbone,
            side=self._recipe.side,
            width=self._recipe.width,
            steps=math.ceil(SECONDING_SHARE * steps),
        )
        cached = tokenised(views, recipe.backbone, recipe.side, self.device, self._cache)
        trainer = self._head_trainer(cached, recipe)
        trainer.centre, trainer.spread = tuned.centre, tuned.spread
        heads = [*tuned.heads, *trainer.run(2, title, self._cache).heads]
        if len(recipe.backbone.layers) == 1:
            return replace(tuned, heads=heads)
        earlier = self._head_trainer(cached, recipe, layer=-2).run(2, title, self._cache)
        return Taught(
            tuned.backbone,
            [*heads, *earlier.heads],
            torch.cat([earlier.centre, tuned.centre]),
            torch.cat([earlier.spread, tuned.spread]),
            len(earlier.heads),
        )

    def _head_trainer(
        self, cached: Sequence[CachedView], recipe: PhotoRecipe, layer: int = -1
    ) -> HeadTrainer:
        targets = self._outputs([x.view.sample for x in cached])
        return HeadTrainer(cached, targets, self._output_count, recipe, self.device, layer)

    def _known(self, left_out: Sources) -> list[Sample]:
        """The `train` and `val` photos of the labels that remain without these sources."""
        known = self.labels_without(left_out)
        return [x for x in self.samples if x.label in known and x.split != "test"]

    def _tokens(self, backbone: BackboneSpec, samples: Sequence[Sample]) -> Iterable[Tokens]:
        cached = tokenised(
            list(map(View, samples)), backbone, self._recipe.side, self.device, self._cache
        )
        return (x.tokens() for x in tqdm(cached, "Looking", disable=None))

    def _looks(self, trained: Trained, samples: Sequence[Sample]) -> Iterable[Look]:
        return map(trained.network.look, self._tokens(trained.backbone, samples))

    def _numbers(self, samples: Sequence[Sample]) -> Tensor:
        return torch.tensor([self._classes.index(sample.label) for sample in samples]).short()

    def _outputs(self, samples: Sequence[Sample]) -> list[int]:
        outputs = [*self._symptoms, *((label, "") for label in self._classes)]
        kinds = ((sample.label, sample.symptom) for sample in samples)
        return [outputs.index(x if x in outputs else (x[0], "")) for x in kinds]

    def _tried_on(self, fold: Sources) -> list[tuple[Tensor, int]]:
        if fold not in self._abroad:
            photos = one_a_scene([x for x in self._known(fold) if x.source in fold])
            readings = (packed(x.reading) for x in self._looks(self.trained(fold), photos))
            self._abroad[fold] = list(zip(readings, self._numbers(photos).tolist(), strict=True))
        return self._abroad[fold]


def save_photo_model(path: Path, classifier: Classifier, reference: Reference) -> None:
    network = classifier.network.state_dict()
    save_bundle(path, classifier.card, network=network, reference=vars(reference))


def _memorise(network: PhotoNetwork, photos: Iterable[Tokens]) -> Tensor:
    seen = (network.pool(tokens)[:3] for tokens in photos)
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
