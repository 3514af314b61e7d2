"""Trains the Faster R-CNN on boxed photos, with lesion-free ones as background."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from inference.bundle import save_bundle
from inference.clip.detector import build_network
from inference.clip.network import DetectorCard
from inference.errors import InputError
from inference.labels import NOT_RICE
from inference.tokens import DINOV2_SMALL, BackboneSpec
from inference.training.checkpoints import resumable_steps, set_rate, warm_cosine
from inference.training.dataset import Sample
from inference.training.token_cache import CachedView, fingerprint, tokenised
from inference.training.views import View, mixed_views, single_label_views

HEALTHY_SHARE, NOT_RICE_SHARE = 0.14, 0.03
# Both were chosen on clips filmed from `val`.
FRAME_ZOOM = 7 / 6
"""A frame takes in more than a photo does, so it is given more pixels."""
THRESHOLD = 0.35


@dataclass(frozen=True)
class ClipRecipe:
    backbone: BackboneSpec | str = DINOV2_SMALL
    pretrained: bool = True
    published_schedule: bool = False
    steps: int = 6000
    batch: int = 4
    rate: float = 1e-3
    side: int = 336


PUBLISHED_SCHEDULE = ClipRecipe(published_schedule=True, steps=60_000, batch=1, rate=0.002)


def train_detector(
    samples: Sequence[Sample], recipe: ClipRecipe, out: Path, device: torch.device
) -> None:
    training = [sample for sample in samples if sample.split == "train"]
    labels = sorted({box.label for sample in training for box in sample.boxes})
    if not labels:
        raise InputError("No `train` photo has boxes. The detector needs a COCO boxes.json.")
    views = [
        view
        for view in single_label_views(training) + mixed_views(training)
        if view.sample.boxes or view.sample.lesion_free
    ]
    cached = None
    if isinstance(recipe.backbone, BackboneSpec):
        cached = tokenised(views, recipe.backbone, recipe.side, device)
    card = DetectorCard(
        labels=tuple(labels),
        backbone=recipe.backbone,
        depth=cached[0].tokens().shape[-1] if cached else 3,
        side=round(recipe.side * FRAME_ZOOM),
        threshold=THRESHOLD,
    )
    torch.manual_seed(0)
    network = build_network(card, recipe.pretrained).to(device).train()
    optimiser = _optimiser(network, recipe)
    chances = torch.tensor(_chances(views))
    identity = (recipe, labels, *map(fingerprint, views))
    for step in resumable_steps(recipe.steps, network, optimiser, identity, "Detector"):
        set_rate(optimiser, recipe.rate * _rate_share(step, recipe))
        drawn = torch.multinomial(chances, recipe.batch, replacement=True).tolist()
        examples = [_example(cached[i] if cached else views[i], recipe.side, labels) for i in drawn]
        pictures, boxes, classes = (
            [x.to(device) for x in part] for part in zip(*examples, strict=True)
        )
        optimiser.zero_grad()
        network.loss(torch.stack(pictures), boxes, classes).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
        optimiser.step()
    save_bundle(out, card, network.state_dict())


def _optimiser(network: torch.nn.Module, recipe: ClipRecipe) -> torch.optim.Optimizer:
    if recipe.published_schedule:
        return torch.optim.SGD(network.parameters(), recipe.rate, momentum=0.9, weight_decay=1e-4)
    return torch.optim.AdamW(network.parameters(), recipe.rate, weight_decay=0.05, fused=True)


def _rate_share(step: int, recipe: ClipRecipe) -> float:
    if recipe.published_schedule:
        return 0.1 ** (3 * step // recipe.steps)
    return warm_cosine(step, recipe.steps, 0.03)


def _chances(views: Sequence[View]) -> NDArray[np.float64]:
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


def _example(view: CachedView | View, side: int, labels: list[str]) -> tuple[Tensor, ...]:
    marked = view if isinstance(view, CachedView) else view.render(side)
    picture = torch.tensor(marked.tokens() if isinstance(marked, CachedView) else marked.pixels)
    boxes = torch.tensor(marked.boxes)
    classes = torch.tensor([labels.index(label) for label in marked.labels], dtype=torch.long)
    solid = (boxes[:, 2:] - boxes[:, :2]).amin(1) > 0.005
    return picture, boxes[solid], classes[solid]
