"""Trains the Faster R-CNN on cached tokens: on boxed photos, then on its own boxes as well."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from inference.data.dataset import Sample, one_a_scene
from inference.models.detector.model import Detector, build_network
from inference.models.detector.network import DetectorCard
from inference.models.model_file import save_bundle
from inference.models.runtime import CACHE
from inference.tokens import BackboneSpec
from inference.training.checkpoints import resumable_steps
from inference.training.detector.examples import balanced_chances, training_views
from inference.training.detector.pseudo_labels import pseudo_labelled
from inference.training.detector.recipe import DetectorRecipe
from inference.training.optimisation import mixed_precision, set_learning_rates
from inference.training.token_cache import CachedView, extract_tokens
from inference.training.views import View

PSEUDO_LABEL_WEIGHT = 0.5
"""How often pseudo-labelled views are drawn, against those with given boxes."""
THRESHOLD = 0.28
"""The score from which a lesion is reported. It was chosen on clips filmed from `val`."""


def train_detector(
    samples: Sequence[Sample], backbone: BackboneSpec, recipe: DetectorRecipe, device: torch.device
) -> Detector:
    views = training_views(samples)
    detector = train_on_views(views, backbone, recipe, device)
    # Unboxed photos come from more cameras, so learning from them helps on new sources.
    labels = detector.card.labels
    unboxed = (x for x in samples if x.split == "train" and not x.boxes and x.label in labels)
    if extra := pseudo_labelled(detector, one_a_scene(unboxed), device):
        examples = extract_tokens(views + extra, backbone, recipe.side, device)
        chances = [balanced_chances(views), PSEUDO_LABEL_WEIGHT * balanced_chances(extra)]
        steps, rate = -(-recipe.steps // 4), recipe.learning_rate / 2
        shorter = replace(recipe, steps=steps, learning_rate=rate)
        fit(detector, examples, np.concatenate(chances), shorter)
    return detector


def train_on_views(
    views: Sequence[View],
    backbone: BackboneSpec,
    recipe: DetectorRecipe,
    device: torch.device,
    cache: Path = CACHE,
) -> Detector:
    examples = extract_tokens(views, backbone, recipe.side, device, cache)
    card = card_for(examples, backbone, recipe.side)
    torch.manual_seed(0)
    detector = Detector(card, build_network(card).to(device))
    fit(detector, examples, balanced_chances(views), recipe, cache)
    return detector


def card_for(examples: Sequence[CachedView], backbone: BackboneSpec, side: int) -> DetectorCard:
    labels = {box.label for example in examples for box in example.view.sample.boxes}
    return DetectorCard(
        labels=tuple(sorted(labels)),
        backbone=backbone,
        depth=examples[0].shape[-1],
        side=side,
        threshold=THRESHOLD,
    )


def fit(
    detector: Detector,
    examples: Sequence[CachedView],
    chances: NDArray[np.float64],
    recipe: DetectorRecipe,
    cache: Path = CACHE,
) -> None:
    """`chances` says how often each example is drawn."""
    network, labels, device = detector.network.train(), detector.card.labels, detector.device
    optimiser = recipe.optimiser(network.parameters())
    identity = (recipe, labels, chances.round(9).tolist(), *(x.path.parts[-2:] for x in examples))
    for step in resumable_steps(recipe.steps, network, optimiser, identity, "Detector", cache):
        set_learning_rates(optimiser, recipe.learning_rate_at(step))
        drawn = torch.multinomial(torch.tensor(chances), recipe.batch, replacement=True).tolist()
        batch = zip(*(_tensors(examples[number], labels) for number in drawn), strict=True)
        tokens, boxes, classes = ([x.to(device) for x in part] for part in batch)
        optimiser.zero_grad()
        with mixed_precision(device):
            loss = network.loss(torch.stack(tokens), boxes, classes)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
        optimiser.step()
    network.eval()


def save_detector(path: Path, detector: Detector) -> None:
    save_bundle(path, detector.card, network=detector.network.state_dict())


def _tensors(example: CachedView, labels: Sequence[str]) -> tuple[Tensor, Tensor, Tensor]:
    boxes = torch.tensor(example.boxes)
    classes = torch.tensor([labels.index(x) for x in example.labels], dtype=torch.long)
    not_slivers = (boxes[:, 2:] - boxes[:, :2]).amin(1) > 0.005
    return torch.tensor(example.tokens()), boxes[not_slivers], classes[not_slivers]
