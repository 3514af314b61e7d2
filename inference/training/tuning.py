"""Fine-tunes the backbone together with the classifier's heads, on freshly staged scenes."""

import os
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from inference.data.dataset import Sample
from inference.labels import HEALTHY, NOT_RICE
from inference.models.backbone import Backbone
from inference.models.classifier.head import make_heads
from inference.models.runtime import CACHE, cache_name
from inference.training.augmentation.scenes import Stage, framed
from inference.training.checkpoints import mixed_precision, resumable_steps, set_rate, warm_cosine
from inference.training.recipe import PhotoRecipe, Taught, partly_balanced
from inference.training.token_cache import fingerprint
from inference.training.views import View

CROP = 0.8
"""Scenes are this share of the model's side. They are closer crops, so a lesion keeps its size."""
HEAD_RATE = 2e-3
CLEAR_WEIGHT = 0.3
"""Of the loss for seeing a disease outside its boxes, where only the camera could tell of it."""
REHEARSALS, REHEARSED_SCENES = 3, 2500
"""After each step the heads take a few more on recent tokens, at a fraction of the cost."""


class Batch(NamedTuple):
    tokens: Tensor
    targets: Tensor
    suspect: Tensor
    """For each token, whether the symptom may be there."""


class Tuner(nn.Module):
    centre: Tensor
    spread: Tensor

    def __init__(
        self,
        samples: Sequence[Sample],
        targets: Sequence[int],
        classes: int,
        recipe: PhotoRecipe,
        device: torch.device,
    ) -> None:
        super().__init__()
        self._samples, self._targets, self._recipe = samples, torch.tensor(targets), recipe
        self._published, self._device = recipe.method == "published", device
        self._chances = None if self._published else partly_balanced(samples)
        self._side = recipe.side if self._published else 14 * round(CROP * recipe.side / 14)
        self._stage = Stage(samples, self._side)
        free = zip(samples, targets, strict=True)
        self._no_disease = sorted({y for x, y in free if x.label in (HEALTHY, NOT_RICE)})
        torch.manual_seed(0)
        self.backbone = Backbone(recipe.backbone)
        self.backbone.unfreeze()
        self.backbone.to(device)
        for layer in self.backbone.modules():
            if hasattr(layer, "fused_attn"):  # On a CPU, the fused kind is slower to train.
                layer.fused_attn = device.type == "cuda"  # type: ignore[assignment]
        with torch.no_grad():
            some = self._batch(recipe.steps).tokens.flatten(0, 1)
        self.register_buffer("centre", some.mean(0))
        self.register_buffer("spread", some.std(0) + 0.1)
        self._heads = make_heads(self._published, 2, some.shape[1], recipe.width, classes)
        self.heads = nn.ModuleList(self._heads).to(device)

    def run(self, title: str, cache: Path = CACHE) -> Taught:
        recipe, optimiser = self._recipe, self._optimiser()
        photos = (fingerprint(View(sample)) for sample in self._samples)
        seen = replace(recipe, side=self._side)
        identity = (seen, cache_name(recipe.backbone), self._targets.tolist(), *photos)
        recent = deque[tuple[Tensor, ...]](maxlen=REHEARSED_SCENES)

        def learn(batch: Batch) -> None:
            optimiser.zero_grad()
            self._loss(batch).backward()
            if not self._published:
                nn.utils.clip_grad_norm_(self.backbone.parameters(), 1)
            optimiser.step()

        for step in resumable_steps(recipe.steps, self, optimiser, identity, title, cache):
            if not self._published:
                shares = (warm_cosine(step, recipe.steps, x / recipe.steps) for x in (40, 10))
                set_rate(optimiser, recipe.rate * next(shares), HEAD_RATE * next(shares))
            learn(batch := self._batch(step))
            if not self._published:
                recent.extend(zip(batch.tokens.detach().half(), *batch[1:], strict=True))
                for _ in range(REHEARSALS):
                    learn(_rehearsal(recent, 2 * recipe.batch))
        tuned = recipe.backbone.model_copy(update={"tuning": self.backbone.tuning()})
        return Taught(tuned, self._heads, self.centre, self.spread)

    def _optimiser(self) -> torch.optim.Optimizer:
        tuned = [x for x in self.backbone.parameters() if x.requires_grad]
        if self._published:
            return torch.optim.SGD([*tuned, *self.heads.parameters()], self._recipe.rate, 0.9)
        groups: list[dict[str, Any]] = [
            {"params": tuned, "betas": (0.9, 0.98)},
            {"params": list(self.heads.parameters()), "weight_decay": 0.1},
        ]
        return torch.optim.AdamW(groups, fused=True)

    def _batch(self, step: int) -> Batch:
        rng = np.random.default_rng(step)
        drawn = rng.choice(len(self._samples), self._recipe.batch, p=self._chances)

        def staged(number: int, rng: np.random.Generator) -> Tensor:
            sample = self._samples[number]
            plain = self._published
            scene = framed(sample, self._side, rng) if plain else self._stage.scene(sample, rng)
            return torch.from_numpy(np.dstack([scene.pixels, scene.suspect]))

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            scenes = torch.stack(list(pool.map(staged, drawn, rng.spawn(len(drawn)))))
        scenes = scenes.to(self._device)
        with mixed_precision(self._device):
            tokens = self.backbone.last_layer(scenes[..., :3])
        suspect = functional.adaptive_max_pool2d(scenes[..., 3].float(), tokens.shape[1:3])
        with_margin = functional.max_pool2d(suspect, 3, 1, 1).flatten(1) > 127
        return Batch(tokens.flatten(1, 2), self._targets[drawn].to(self._device), with_margin)

    def _loss(self, batch: Batch) -> Tensor:
        tokens = (batch.tokens - self.centre) / self.spread
        if self._published:
            return functional.cross_entropy(self._heads[0](tokens), batch.targets)
        partly_clear = batch.suspect.any(1) & (batch.suspect.float().mean(1) < 0.85)
        losses = []
        for head in self._heads:
            patches = head.patches(tokens)
            loss = functional.cross_entropy(
                head.logits(patches), batch.targets, label_smoothing=0.1
            )
            if self._no_disease and partly_clear.any():
                clear = head.logits(patches[partly_clear], -1e4 * batch.suspect[partly_clear])
                quiet = clear.log_softmax(1)[:, self._no_disease].logsumexp(1).clamp(max=-0.1)
                loss = loss - CLEAR_WEIGHT * quiet.sum() / len(tokens)
            losses.append(loss)
        return torch.stack(losses).mean()


def _rehearsal(recent: Sequence[tuple[Tensor, ...]], size: int) -> Batch:
    drawn = (recent[number] for number in torch.randint(len(recent), (size,)).tolist())
    tokens, targets, suspect = map(torch.stack, zip(*drawn, strict=True))
    half = torch.randperm(tokens.shape[1])[: -(-tokens.shape[1] // 2)]
    return Batch(tokens[:, half], targets, suspect[:, half])
