"""What every recipe that trains the backbone needs: batches of its tokens, and checkpoints."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from joblib import cpu_count
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from inference.data.dataset import Sample
from inference.models.backbone import Backbone
from inference.models.classifier.head import Head
from inference.models.runtime import cache_name
from inference.training.augmentation.cropping import MaskedPicture
from inference.training.checkpoints import resumable_steps
from inference.training.classifier.recipe import PhotoRecipe, TrainedHeads
from inference.training.optimisation import mixed_precision
from inference.training.token_cache import fingerprint
from inference.training.views import View


class Batch(NamedTuple):
    tokens: Tensor
    targets: Tensor
    symptom_mask: Tensor
    """For each token, whether the symptom may be there."""


class BackboneTrainer(nn.Module):
    """A subclass adds the heads, the loss and the optimiser."""

    centre: Tensor
    spread: Tensor

    def __init__(
        self,
        samples: Sequence[Sample],
        targets: Sequence[int],
        recipe: PhotoRecipe,
        device: torch.device,
        augment: Callable[[Sample, np.random.Generator], MaskedPicture],
        chances: NDArray[np.float64] | None = None,
    ) -> None:
        """`chances` says how often each sample is drawn. Without it they are all alike."""
        super().__init__()
        self.recipe, self._device, self._augment = recipe, device, augment
        self._samples, self._targets, self._chances = samples, torch.tensor(targets), chances
        torch.manual_seed(0)
        self.backbone = Backbone(recipe.backbone)
        self.backbone.unfreeze()
        self.backbone.to(device)
        for layer in self.backbone.modules():
            if hasattr(layer, "fused_attn"):  # Fused attention trains more slowly on a CPU.
                layer.fused_attn = device.type == "cuda"  # type: ignore[assignment]
        with torch.no_grad():
            tokens = self.batch(recipe.steps).tokens.flatten(0, 1)
        self.register_buffer("centre", tokens.mean(0))
        self.register_buffer("spread", tokens.std(0) + 0.1)

    def batch(self, step: int) -> Batch:
        rng = np.random.default_rng(step)
        drawn = rng.choice(len(self._samples), self.recipe.batch, p=self._chances)

        def augmented(number: int, rng: np.random.Generator) -> Tensor:
            picture = self._augment(self._samples[number], rng)
            return torch.from_numpy(np.dstack([picture.pixels, picture.symptom_mask]))

        with ThreadPoolExecutor(cpu_count()) as pool:
            pictures = torch.stack(list(pool.map(augmented, drawn, rng.spawn(len(drawn)))))
        pictures = pictures.to(self._device)
        with mixed_precision(self._device):
            tokens = self.backbone.last_layer(pictures[..., :3])
        mask = functional.adaptive_max_pool2d(pictures[..., 3].float(), tokens.shape[1:3])
        with_margin = functional.max_pool2d(mask, 3, 1, 1).flatten(1) > 127
        return Batch(tokens.flatten(1, 2), self._targets[drawn].to(self._device), with_margin)

    def standardised(self, tokens: Tensor) -> Tensor:
        return (tokens - self.centre) / self.spread

    def steps(self, optimiser: torch.optim.Optimizer, title: str, cache: Path) -> Iterator[int]:
        photos = (fingerprint(View(sample)) for sample in self._samples)
        identity = (self.recipe, cache_name(self.recipe.backbone), self._targets.tolist(), *photos)
        return resumable_steps(self.recipe.steps, self, optimiser, identity, title, cache)

    def trained(self, heads: Sequence[Head]) -> TrainedHeads:
        tuned = self.recipe.backbone.model_copy(update={"tuning": self.backbone.tuning()})
        return TrainedHeads(tuned, heads, self.centre[None], self.spread[None])
