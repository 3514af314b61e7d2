"""Trains the classifier's heads on cached tokens."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from inference.labels import HEALTHY, NOT_RICE
from inference.photo.head import PatchHead
from inference.runtime import CACHE
from inference.tokens import DINOV2_SMALL, BackboneSpec, Tokens
from inference.training.checkpoints import resumable_steps, set_rate, warm_cosine
from inference.training.token_cache import CachedView

BATCH = 32
SEEN_SHARE = 1 / 3
"""Each step sees this share of a view's tokens, which is faster and keeps the head honest."""
MIXED_SHARE = 0.3
"""This share of views has some of its background replaced by a healthy photo's."""
BOX_WEIGHT = 0.5


@dataclass(frozen=True)
class PhotoRecipe:
    backbone: BackboneSpec = DINOV2_SMALL
    side: int = 336
    width: int = 128
    members: int = 2
    steps: int = 2000
    rate: float = 3e-3
    separated: tuple[str, ...] = ()
    """Labels whose symptoms are trained as classes of their own."""


class HeadTrainer:
    def __init__(
        self,
        views: Sequence[CachedView],
        targets: Tensor,
        classes: int,
        recipe: PhotoRecipe,
        device: torch.device,
    ) -> None:
        self._views, self._targets, self._classes = views, targets.long(), classes
        self._recipe, self._device = recipe, device
        self._healthy = [cached for cached in views if cached.view.sample.label == HEALTHY]
        some = np.concatenate(
            [self._flat(x)[::7] for x in views[:: len(views) // 400 + 1]], dtype=np.float32
        )
        self.centre, self.spread = (
            torch.tensor(x, device=device) for x in (some.mean(0), some.std(0) + 0.1)
        )

    def standardised(self, cached: CachedView) -> Tensor:
        return self._standardised(np.array(self._flat(cached)[None]))

    def train(
        self,
        seed: int,
        title: str,
        after_step: Callable[[int, PatchHead], None] = lambda step, head: None,
        cache: Path = CACHE,
    ) -> PatchHead:
        recipe = self._recipe
        torch.manual_seed(seed)
        head = PatchHead(len(self.centre), recipe.width, self._classes).to(self._device)
        optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.1, fused=True)
        names = (cached.path.stem for cached in self._views)
        identity = (replace(recipe, members=1), seed, self._targets.tolist(), *names)
        for step in resumable_steps(recipe.steps, head, optimiser, identity, title, cache):
            set_rate(optimiser, recipe.rate * warm_cosine(step, recipe.steps, 0.12))
            optimiser.zero_grad()
            self._loss(head.train(), np.random.default_rng([seed, step])).backward()
            optimiser.step()
            after_step(step, head)
        return head

    def _loss(self, head: PatchHead, rng: np.random.Generator) -> Tensor:
        drawn = rng.integers(len(self._views), size=BATCH)
        tokens, in_box = map(
            np.stack, zip(*(self._example(self._views[x], rng) for x in drawn), strict=True)
        )
        logits, attention = head(self._standardised(tokens))
        loss = functional.cross_entropy(
            logits, self._targets[drawn].to(self._device), label_smoothing=0.1
        )
        # Where lesions are boxed, the head is also taught to look there.
        boxed = torch.tensor(in_box, device=self._device)
        on_lesions = (attention * boxed[..., None]).sum(1)[boxed.any(1)]
        return loss - BOX_WEIGHT * (on_lesions + 1e-4).log().mean(1).sum() / BATCH

    def _example(
        self, cached: CachedView, rng: np.random.Generator
    ) -> tuple[Tokens, NDArray[np.bool_]]:
        in_box = _cells_in_boxes(cached)
        count = max(round(SEEN_SHARE * len(in_box)), min(len(in_box), 32))
        seen = rng.permutation(np.argsort(rng.random(len(in_box)) - 0.25 * in_box)[:count])
        tokens, in_box = self._flat(cached)[seen], in_box[seen]
        if self._healthy and cached.view.sample.label != NOT_RICE and rng.random() < MIXED_SHARE:
            replaced = np.argsort(in_box, kind="stable")[: int(count * rng.uniform(0.2, 0.6))]
            tokens[replaced] = self._flat(self._healthy[rng.integers(len(self._healthy))])[
                seen[replaced]
            ]
            in_box[replaced] = False
        return tokens, in_box

    def _flat(self, cached: CachedView) -> Tokens:
        """The last layer alone, as adding the others did worse on left-out sources."""
        layers = len(self._recipe.backbone.layers)
        return cached.tokens().reshape(-1, layers, cached.shape[-1] // layers)[:, -1]

    def _standardised(self, tokens: Tokens) -> Tensor:
        return torch.from_numpy(tokens).to(self._device).float().sub_(self.centre).div_(self.spread)


def _cells_in_boxes(cached: CachedView) -> NDArray[np.bool_]:
    rows, columns = cached.shape[:2]
    inside = np.zeros((rows, columns), bool)
    for left, top, right, bottom in cached.boxes * (columns, rows, columns, rows):
        inside[int(top) : math.ceil(bottom), int(left) : math.ceil(right)] = True
    return inside.ravel()
