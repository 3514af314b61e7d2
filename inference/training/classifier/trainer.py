"""Trains the classifier on all the data, and calibrates it by networks that each lack a source."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

from inference.data.dataset import Sample, one_a_scene
from inference.errors import InputError
from inference.models.classifier.head import AveragingHead
from inference.models.classifier.model import Classifier, PhotoCard
from inference.models.classifier.network import Activations, PhotoNetwork
from inference.models.model_file import save_bundle
from inference.models.runtime import CACHE
from inference.tokens import BackboneSpec, Tokens
from inference.training.classifier.calibrating import calibrate
from inference.training.classifier.classes import Classes
from inference.training.classifier.fine_tuning import FineTuner
from inference.training.classifier.folds import folds, sources_by_label
from inference.training.classifier.head_trainer import HeadTrainer
from inference.training.classifier.memory import fill_memory
from inference.training.classifier.recipe import FROZEN, PhotoRecipe, TrainedHeads
from inference.training.classifier.reference import OTHER_FIELDS, Reference, packed
from inference.training.token_cache import CachedView, extract_tokens
from inference.training.views import View, drawn_views, single_label_views

Sources = frozenset[str]
FOLD_SHARE = 0.3
"""A network that lacks a source is fine-tuned for this share of the steps, to bound the cost."""
EXTRA_HEADS_SHARE = 0.8
"""The heads that are added after fine-tuning take this share of its steps."""


@dataclass(frozen=True)
class TrainedNetwork:
    backbone: BackboneSpec
    network: PhotoNetwork
    replay_logits: Tensor
    """Its logits for the photos in its memory."""


class PhotoTraining:
    """Learns from `train`. Thresholds come from `val` and from left-out sources, never `test`.

    It fine-tunes the backbone. Another method overrides `train_heads`.
    """

    def __init__(
        self,
        samples: Sequence[Sample],
        recipe: PhotoRecipe,
        device: torch.device,
        cache: Path = CACHE,
    ) -> None:
        self.samples, self.recipe, self.device, self.cache = samples, recipe, device, cache
        self.classes = Classes.of(self.training_without(frozenset()), recipe.separated)
        labels = self.classes.labels
        if len(labels) < 2 or not any(x.split == "val" and x.label in labels for x in samples):
            raise InputError("Training needs `train` photos of two rice labels, and `val` photos.")
        self._folds = folds(self.training_without(frozenset()))
        self._trained: dict[Sources, TrainedNetwork] = {}
        self._fold_readings: dict[Sources, list[tuple[Tensor, int]]] = {}

    def training_without(self, left_out: Sources) -> list[Sample]:
        return [x for x in self.samples if x.split == "train" and x.source not in left_out]

    def labels_without(self, left_out: Sources) -> set[str]:
        return {sample.label for sample in self.training_without(left_out)}

    def sources_left_out_with(self, source: str) -> Sources:
        sources = sorted({sample.source for sample in self.samples})
        if source not in sources:
            raise InputError(f"There is no source {source}. There are {', '.join(sources)}.")
        return self._folds.get(source, frozenset([source]))

    def model(self, left_out: Sources = frozenset()) -> tuple[Classifier, Reference]:
        """No photo of a left-out source helps to train it or to set its thresholds."""
        trained, reference = self.trained(left_out), self._reference(left_out)
        network, labels = trained.network, self.classes.labels
        sources = sources_by_label(self.training_without(left_out))
        single_source = [label for label in labels if len(sources[label]) < 2]
        trials = reference.trials(network, self.classes.names)
        card = PhotoCard(
            labels=labels,
            backbone=trained.backbone,
            side=self.recipe.side,
            depth=network.depth,
            width=self.recipe.width,
            members=len(network.heads),
            earlier=sum(head.layer != -1 for head in network.heads),
            averaging=isinstance(network.heads[0], AveragingHead),
            symptom_classes=self.classes.symptom_classes,
            calibration=calibrate(trials, labels, single_source),
        )
        return Classifier(card, network), reference

    def trained(self, left_out: Sources) -> TrainedNetwork:
        if left_out not in self._trained:
            lacking = ", ".join(sorted(left_out & self._folds.keys() or left_out))
            trained = self.train_heads(left_out, f"Without {lacking}" if lacking else "Classifier")
            scenes = one_a_scene(self.training_without(left_out))
            depth, symptoms = trained.centre.shape[1], self.classes.symptom_classes
            network = PhotoNetwork(trained.heads, depth, len(scenes), 0, symptoms)
            network.to(self.device).eval()
            network.centre, network.spread = trained.centre.flatten(), trained.spread.flatten()
            network.memory_classes = self.classes.numbers(scenes)
            logits = fill_memory(network, self._tokens(trained.backbone, scenes))
            self._trained[left_out] = TrainedNetwork(trained.backbone, network, logits)
        return self._trained[left_out]

    def train_heads(self, left_out: Sources, title: str) -> TrainedHeads:
        samples = self.training_without(left_out)
        targets, outputs = self.classes.outputs(samples), self.classes.output_count
        tuner = FineTuner(samples, targets, outputs, self.recipe_without(left_out), self.device)
        return self._with_extra_heads(tuner.run(title, self.cache), one_a_scene(samples), title)

    def recipe_without(self, left_out: Sources) -> PhotoRecipe:
        share = FOLD_SHARE if left_out else 1
        return replace(self.recipe, steps=max(1, round(share * self.recipe.steps)))

    def _with_extra_heads(
        self, tuned: TrainedHeads, scenes: Sequence[Sample], title: str
    ) -> TrainedHeads:
        """Adds heads trained on other views and on another layer, whose errors then differ."""
        recipe = replace(
            FROZEN,
            backbone=tuned.backbone,
            side=self.recipe.side,
            width=self.recipe.width,
            steps=math.ceil(EXTRA_HEADS_SHARE * self.recipe.steps),
        )
        views = self._cached(single_label_views(scenes) + drawn_views(scenes), tuned.backbone)
        trainer = self._head_trainer(views, recipe)
        trainer.centre, trainer.spread = tuned.centre[-1], tuned.spread[-1]
        heads = [*tuned.heads, *trainer.run(2, title, self.cache).heads]
        if len(recipe.backbone.layers) == 1:
            return replace(tuned, heads=heads)
        lower = self._head_trainer(views, recipe, layer=-2).run(2, title, self.cache)
        return TrainedHeads(
            tuned.backbone,
            [*heads, *lower.heads],
            torch.cat([lower.centre, tuned.centre]),
            torch.cat([lower.spread, tuned.spread]),
        )

    def _head_trainer(
        self, views: Sequence[CachedView], recipe: PhotoRecipe, layer: int = -1
    ) -> HeadTrainer:
        targets = self.classes.outputs([x.view.sample for x in views])
        return HeadTrainer(views, targets, self.classes.output_count, recipe, self.device, layer)

    def _reference(self, left_out: Sources) -> Reference:
        trained = self.trained(left_out)
        val = [x for x in self._known(left_out) if x.split == "val" and x.source not in left_out]
        outputs = ((x.base_logits, x.descriptor) for x in self._activations(trained, val))
        val_logits, val_descriptors = map(torch.stack, zip(*outputs, strict=True))
        others = (fold for fold in self._folds.values() if not fold & left_out)
        out_of_domain = [pair for fold in others for pair in self._readings_of(fold)]
        none = torch.empty(0, len(self.classes.labels) + OTHER_FIELDS)
        return Reference(
            trained.replay_logits,
            val_logits,
            val_descriptors,
            self.classes.numbers(val),
            torch.cat([none, *(reading[None] for reading, _ in out_of_domain)]),
            torch.tensor([number for _, number in out_of_domain]).short(),
        )

    def _readings_of(self, fold: Sources) -> list[tuple[Tensor, int]]:
        """Each of the fold's scenes as read by the network that lacks them, with its class."""
        if fold not in self._fold_readings:
            photos = one_a_scene([x for x in self._known(fold) if x.source in fold])
            readings = (packed(x.reading) for x in self._activations(self.trained(fold), photos))
            numbers = self.classes.numbers(photos).tolist()
            self._fold_readings[fold] = list(zip(readings, numbers, strict=True))
        return self._fold_readings[fold]

    def _known(self, left_out: Sources) -> list[Sample]:
        """The `train` and `val` photos of the labels that remain without these sources."""
        known = self.labels_without(left_out)
        return [x for x in self.samples if x.label in known and x.split != "test"]

    def _cached(self, views: Sequence[View], backbone: BackboneSpec) -> list[CachedView]:
        return extract_tokens(views, backbone, self.recipe.side, self.device, self.cache)

    def _tokens(self, backbone: BackboneSpec, samples: Sequence[Sample]) -> Iterable[Tokens]:
        views = self._cached(list(map(View, samples)), backbone)
        return (x.tokens() for x in tqdm(views, "Scoring", disable=None))

    def _activations(
        self, trained: TrainedNetwork, samples: Sequence[Sample]
    ) -> Iterable[Activations]:
        return map(trained.network.activations, self._tokens(trained.backbone, samples))


class FrozenTraining(PhotoTraining):
    """Trains heads alone, on the cached tokens of a public backbone."""

    def train_heads(self, left_out: Sources, title: str) -> TrainedHeads:
        # Views are made from every source and then filtered, so that all folds share one cache.
        samples = self.training_without(frozenset())
        views = [
            view
            for view in single_label_views(samples) + drawn_views(samples)
            if not any(sample.source in left_out for sample in view.samples)
        ]
        trainer = self._head_trainer(self._cached(views, self.recipe.backbone), self.recipe)
        return trainer.run(2 if left_out else 4, title, self.cache)


def save_photo_model(path: Path, classifier: Classifier, reference: Reference) -> None:
    network = classifier.network.state_dict()
    save_bundle(path, classifier.card, network=network, reference=vars(reference))
