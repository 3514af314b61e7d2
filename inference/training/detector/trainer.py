"""Trains the Faster R-CNN on boxed photos, with lesion-free ones as background."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from inference.data.dataset import LabelledBox, Sample, one_a_scene
from inference.errors import InputError
from inference.labels import NOT_RICE
from inference.models.detector.model import Detections, Detector, build_network
from inference.models.detector.network import DetectorCard, LesionNetwork
from inference.models.model_file import save_bundle
from inference.models.runtime import CACHE
from inference.tokens import DINOV2_SMALL, BackboneSpec, Pixels, Tokens
from inference.training.checkpoints import mixed_precision, resumable_steps, set_rate, warm_cosine
from inference.training.token_cache import CachedView, fingerprint, tokenised
from inference.training.views import View, mixed_views, single_label_views

HEALTHY_SHARE, NOT_RICE_SHARE = 0.14, 0.03
SURE_GUESS, GUESSED_WEIGHT = 0.5, 0.5
"""Unboxed photos come from more cameras, so a second round learns from its own boxes on them."""
THRESHOLD = 0.28
"""Chosen on clips filmed from `val`."""


@dataclass(frozen=True)
class ClipRecipe:
    backbone: BackboneSpec | str = DINOV2_SMALL
    pretrained: bool = True
    published_schedule: bool = False
    steps: int = 12_000
    batch: int = 4
    rate: float = 1e-3
    side: int = 336

    @classmethod
    def of(cls, backbone: BackboneSpec | str, published_schedule: bool = False) -> "ClipRecipe":
        if published_schedule:
            return cls(backbone, published_schedule=True, steps=60_000, batch=1, rate=0.002)
        # A trunk that is trained whole takes smaller steps than heads alone.
        return cls(backbone, rate=cls.rate / 10 if isinstance(backbone, str) else cls.rate)


def train_detector(
    samples: Sequence[Sample], recipe: ClipRecipe, out: Path, device: torch.device
) -> None:
    training = [sample for sample in samples if sample.split == "train"]
    labels = sorted({box.label for sample in training for box in sample.boxes})
    if not labels:
        raise InputError("No `train` photo has boxes. The detector needs a COCO boxes.json.")
    every = single_label_views(training) + mixed_views(training)
    views = [view for view in every if view.sample.boxes]
    # Background is drawn so seldom that a third of its views is plenty.
    views += [view for view in every if view.sample.lesion_free][::3]
    examples = prepared(views, recipe.backbone, recipe.side, device)
    card = DetectorCard(
        labels=tuple(labels),
        backbone=recipe.backbone,
        depth=picture_of(examples[0], recipe.side).shape[-1],
        side=recipe.side,
        threshold=THRESHOLD,
    )
    torch.manual_seed(0)
    network = build_network(card, recipe.pretrained).to(device)
    chances = balanced_chances(views)
    fit(network, card, examples, chances, recipe)
    if isinstance(recipe.backbone, BackboneSpec) and not recipe.published_schedule:
        unboxed = one_a_scene(x for x in training if not x.boxes and x.label in labels)
        if guessed := self_labelled(Detector(card, network), unboxed, device):
            examples = [*examples, *prepared(guessed, recipe.backbone, recipe.side, device)]
            chances = np.concatenate([chances, GUESSED_WEIGHT * balanced_chances(guessed)])
            again = replace(recipe, steps=-(-recipe.steps // 4), rate=recipe.rate / 2)
            fit(network, card, examples, chances, again)
    save_bundle(out, card, network=network.state_dict())


def self_labelled(
    detector: Detector, unboxed: Sequence[Sample], device: torch.device
) -> list[View]:
    """Views of photos whose lesions the detector finds. The photo's label says what they are."""
    views: list[View] = []
    for sample, found in zip(unboxed, detections(detector, unboxed, device), strict=True):
        of_any_class = Detections(found.boxes, found.scores.sum(1, keepdims=True))
        corners = of_any_class.distinct(SURE_GUESS).boxes.tolist()
        if boxes := tuple(LabelledBox(sample.label, tuple(box)) for box in corners):
            views += (View(replace(sample, boxes=boxes), "closer", number) for number in range(3))
    return views


def detections(
    detector: Detector, samples: Sequence[Sample], device: torch.device, cache: Path = CACHE
) -> list[Detections]:
    card = detector.card
    examples = prepared(list(map(View, samples)), card.backbone, card.side, device, cache)
    return [detector.detect(picture_of(x, card.side), least=0.02) for x in examples]


def prepared(
    views: Sequence[View],
    backbone: BackboneSpec | str,
    side: int,
    device: torch.device,
    cache: Path = CACHE,
) -> Sequence[CachedView | View]:
    """Tokenised for a frozen backbone. A trunk that is trained needs the pixels every time."""
    return views if isinstance(backbone, str) else tokenised(views, backbone, side, device, cache)


def picture_of(example: CachedView | View, side: int) -> Tokens | Pixels:
    return example.tokens() if isinstance(example, CachedView) else example.render(side).pixels


def fit(
    network: LesionNetwork,
    card: DetectorCard,
    examples: Sequence[CachedView | View],
    chances: NDArray[np.float64],
    recipe: ClipRecipe,
    cache: Path = CACHE,
) -> None:
    optimiser, device = _optimiser(network.train(), recipe), next(network.parameters()).device
    names = (x.path.parts[-2:] if isinstance(x, CachedView) else fingerprint(x) for x in examples)
    identity = (recipe, card.labels, chances.round(9).tolist(), *names)
    for step in resumable_steps(recipe.steps, network, optimiser, identity, "Detector", cache):
        set_rate(optimiser, recipe.rate * _rate_share(step, recipe))
        drawn = torch.multinomial(torch.tensor(chances), recipe.batch, replacement=True).tolist()
        batch = zip(*(_tensors(examples[number], card) for number in drawn), strict=True)
        pictures, boxes, classes = ([x.to(device) for x in part] for part in batch)
        optimiser.zero_grad()
        with mixed_precision(device):
            loss = network.loss(torch.stack(pictures), boxes, classes)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
        optimiser.step()


def _optimiser(network: torch.nn.Module, recipe: ClipRecipe) -> torch.optim.Optimizer:
    if recipe.published_schedule:
        return torch.optim.SGD(network.parameters(), recipe.rate, momentum=0.9, weight_decay=1e-4)
    return torch.optim.AdamW(network.parameters(), recipe.rate, weight_decay=0.05, fused=True)


def _rate_share(step: int, recipe: ClipRecipe) -> float:
    if recipe.published_schedule:
        return 0.1 ** (3 * step // recipe.steps)
    return warm_cosine(step, recipe.steps, 0.03)


def balanced_chances(views: Sequence[View]) -> NDArray[np.float64]:
    """Rare diseases are drawn more often than their share, and background a fixed share."""
    labels = np.array([view.sample.label for view in views])
    free = np.array([view.sample.lesion_free for view in views])
    counts = Counter(labels.tolist())
    chances = np.array([counts[label] ** -0.5 for label in labels.tolist()])
    for kind, share in (
        (~free, 1 - HEALTHY_SHARE - NOT_RICE_SHARE),
        (free & (labels != NOT_RICE), HEALTHY_SHARE),
        (labels == NOT_RICE, NOT_RICE_SHARE),
    ):
        chances[kind] *= share / max(chances[kind].sum(), 1e-9)
    return chances


def _tensors(example: CachedView | View, card: DetectorCard) -> tuple[Tensor, ...]:
    marked = example if isinstance(example, CachedView) else example.render(card.side)
    picture = torch.tensor(marked.tokens() if isinstance(marked, CachedView) else marked.pixels)
    boxes = torch.tensor(marked.boxes)
    classes = torch.tensor([card.labels.index(x) for x in marked.labels], dtype=torch.long)
    solid = (boxes[:, 2:] - boxes[:, :2]).amin(1) > 0.005
    return picture, boxes[solid], classes[solid]
