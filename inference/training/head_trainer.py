"""Trains one head of the classifier on cached tokens."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch.nn import functional

from inference.photo.head import PatchHead
from inference.photo.network import PhotoNetwork
from inference.tokens import DINOV2_SMALL, BackboneSpec
from inference.training.checkpoints import resumable_steps, set_rate, warm_cosine
from inference.training.token_cache import CachedView

BATCH = 32


@dataclass(frozen=True)
class PhotoRecipe:
    backbone: BackboneSpec = DINOV2_SMALL
    side: int = 336
    width: int = 128
    members: int = 2
    steps: int = 2000
    rate: float = 2e-3


def train_head(
    views: Sequence[CachedView],
    classes: Sequence[str],
    network: PhotoNetwork,
    recipe: PhotoRecipe,
    seed: int,
    title: str,
) -> PatchHead:
    device = network.centre.device
    torch.manual_seed(seed)
    head = PatchHead(len(network.centre), recipe.width, len(classes)).to(device)
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.1, fused=True)
    targets = torch.tensor([classes.index(cached.view.sample.label) for cached in views])
    identity = (replace(recipe, members=1), seed, targets.tolist(), *(x.path.stem for x in views))
    for step in resumable_steps(recipe.steps, head, optimiser, identity, title):
        set_rate(optimiser, recipe.rate * warm_cosine(step, recipe.steps, 0.1))
        drawn = torch.randint(len(views), (BATCH,))
        tokens = torch.tensor(np.stack([views[i].tokens() for i in drawn])).flatten(1, 2)
        logits, _ = head(network.standardised(tokens))
        optimiser.zero_grad()
        functional.cross_entropy(logits, targets[drawn].to(device), label_smoothing=0.1).backward()
        optimiser.step()
    return head
