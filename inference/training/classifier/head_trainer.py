"""Trains the classifier's heads on the cached tokens of a frozen backbone."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from inference.labels import HEALTHY
from inference.models.classifier.head import Head, PoolingHead, SpottingHead
from inference.tokens import Tokens
from inference.training.checkpoints import resumable_steps
from inference.training.classifier.recipe import PhotoRecipe, TrainedHeads
from inference.training.classifier.sampling import sampling_chances
from inference.training.optimisation import set_learning_rates, warmup_cosine
from inference.training.token_cache import CachedView

TOKEN_SHARE = 1 / 3
"""Each step sees this share of a view's tokens, which is faster and curbs overfitting."""
LESION_FREE_SHARE = 0.3
"""This share of boxed views is labelled healthy, with the tokens of its lesions left out. That
stops the heads learning a disease from the camera or the background."""


class HeadTrainer:
    def __init__(
        self,
        views: Sequence[CachedView],
        targets: Sequence[int],
        classes: int,
        recipe: PhotoRecipe,
        device: torch.device,
        layer: int = -1,
    ) -> None:
        """The heads read one `layer` of the tokens. Heads on all did worse out of domain."""
        self._views, self._targets, self._classes = views, list(targets), classes
        self._recipe, self._device, self._layer = recipe, device, layer
        self._chances = sampling_chances([cached.view.sample for cached in views])
        healthy = (
            y for x, y in zip(views, self._targets, strict=True) if x.view.sample.label == HEALTHY
        )
        self._healthy: int | None = next(healthy, None)
        sampled = np.concatenate(
            [self._flat(x)[::7] for x in views[:: len(views) // 400 + 1]], dtype=np.float32
        )
        self.centre, self.spread = (
            torch.tensor(x, device=device) for x in (sampled.mean(0), sampled.std(0) + 0.1)
        )

    def standardised(self, cached: CachedView) -> Tensor:
        return self._standardised(np.array(self._flat(cached)[None]))

    def run(self, members: int, title: str, cache: Path) -> TrainedHeads:
        """Trains spotting and pooling heads by turns."""
        heads = [self.new_head((SpottingHead, PoolingHead)[x % 2], x) for x in range(members)]
        for seed, head in enumerate(heads):
            for _ in self.train(head, seed, title, cache):
                pass
        return TrainedHeads(self._recipe.backbone, heads, self.centre[None], self.spread[None])

    def new_head(self, kind: type[SpottingHead | PoolingHead], seed: int) -> Head:
        torch.manual_seed(seed)
        head = kind(len(self.centre), self._recipe.width, self._classes).to(self._device)
        head.layer = self._layer
        return head

    def train(self, head: Head, seed: int, title: str, cache: Path) -> Iterator[int]:
        """Yields the number of each step once it is done."""
        recipe = self._recipe
        optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.1, fused=True)
        names = (cached.path.parts[-2:] for cached in self._views)
        identity = (recipe, seed, self._layer, self._targets, *names)
        # Trained for longer, a spotting head gains on known sources and loses on new ones.
        steps = -(-recipe.steps // 2) if isinstance(head, SpottingHead) else recipe.steps
        for step in resumable_steps(steps, head, optimiser, identity, title, cache):
            share = warmup_cosine(step, steps, 0.12 * steps)
            set_learning_rates(optimiser, share * recipe.learning_rate)
            optimiser.zero_grad()
            self._loss(head.train(), np.random.default_rng([seed, step])).backward()
            optimiser.step()
            yield step

    def _loss(self, head: Head, rng: np.random.Generator) -> Tensor:
        examples = (
            self._example(x, rng)
            for x in rng.choice(len(self._views), self._recipe.batch, p=self._chances)
        )
        tokens, targets = zip(*examples, strict=True)
        logits = head(self._standardised(np.stack(tokens)))
        return functional.cross_entropy(
            logits, torch.tensor(targets).to(self._device), label_smoothing=0.1
        )

    def _example(self, number: int, rng: np.random.Generator) -> tuple[Tokens, int]:
        cached = self._views[number]
        tokens = self._flat(cached)
        count = max(round(TOKEN_SHARE * len(tokens)), min(len(tokens), 32))
        if len(cached.boxes) and self._healthy is not None and rng.random() < LESION_FREE_SHARE:
            clear = _cells_clear_of_boxes(cached)
            if len(clear) > count / 2:
                return tokens[rng.choice(clear, count)], self._healthy
        return tokens[rng.permutation(len(tokens))[:count]], self._targets[number]

    def _flat(self, cached: CachedView) -> Tokens:
        layers = len(self._recipe.backbone.layers)
        return cached.tokens().reshape(-1, layers, cached.shape[-1] // layers)[:, self._layer]

    def _standardised(self, tokens: Tokens) -> Tensor:
        return torch.from_numpy(tokens).to(self._device).float().sub_(self.centre).div_(self.spread)


def _cells_clear_of_boxes(cached: CachedView) -> NDArray[np.intp]:
    rows, columns = cached.shape[:2]
    clear = np.ones((rows, columns), bool)
    for left, top, right, bottom in (
        cached.boxes * (columns, rows, columns, rows) + (-1, -1, 1, 1)
    ).clip(0):
        clear[int(top) : math.ceil(bottom), int(left) : math.ceil(right)] = False
    return np.flatnonzero(clear)
