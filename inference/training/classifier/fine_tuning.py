"""Fine-tunes the backbone together with the classifier's heads, on freshly augmented photos."""

from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from inference.data.dataset import Sample
from inference.models.classifier.head import PoolingHead, SpottingHead
from inference.training.augmentation.augmenter import Augmenter
from inference.training.classifier.backbone_trainer import BackboneTrainer, Batch
from inference.training.classifier.recipe import PhotoRecipe, TrainedHeads
from inference.training.classifier.sampling import sampling_chances
from inference.training.optimisation import set_learning_rates, warmup_cosine

CROP_SHARE = 0.8
"""Training pictures are this share of the model's side: closer crops, with lesions as large."""
PATCH = 14
HEAD_LEARNING_RATE = 2e-3
BACKBONE_WARMUP_STEPS, HEAD_WARMUP_STEPS = 40, 10
BACKGROUND_WEIGHT = 0.3
"""Weight of the background loss, which stops the model learning the camera. That loss penalises
seeing a disease outside a photo's boxes."""
REPLAY_STEPS, REPLAY_BUFFER = 3, 2500
"""After each step the heads alone take this many more, on this many recent pictures' tokens.
Those steps skip the backbone, and so cost little."""


class FineTuner(BackboneTrainer):
    def __init__(
        self,
        samples: Sequence[Sample],
        targets: Sequence[int],
        outputs: int,
        recipe: PhotoRecipe,
        device: torch.device,
    ) -> None:
        augment = Augmenter(samples, PATCH * round(CROP_SHARE * recipe.side / PATCH))
        super().__init__(samples, targets, recipe, device, augment, sampling_chances(samples))
        labelled = zip(samples, targets, strict=True)
        self._lesion_free_outputs = sorted({target for x, target in labelled if x.lesion_free})
        sizes = len(self.centre), recipe.width, outputs
        self._heads = [SpottingHead(*sizes), PoolingHead(*sizes)]
        self.heads = nn.ModuleList(self._heads).to(device)

    def run(self, title: str, cache: Path) -> TrainedHeads:
        recipe, optimiser = self.recipe, self._optimiser()
        recent = deque[tuple[Tensor, ...]](maxlen=REPLAY_BUFFER)

        def learn(batch: Batch) -> None:
            optimiser.zero_grad()
            self._loss(batch).backward()
            nn.utils.clip_grad_norm_(self.backbone.parameters(), 1)
            optimiser.step()

        for step in self.steps(optimiser, title, cache):
            set_learning_rates(
                optimiser,
                recipe.learning_rate * warmup_cosine(step, recipe.steps, BACKBONE_WARMUP_STEPS),
                HEAD_LEARNING_RATE * warmup_cosine(step, recipe.steps, HEAD_WARMUP_STEPS),
            )
            learn(batch := self.batch(step))
            recent.extend(zip(batch.tokens.detach().half(), *batch[1:], strict=True))
            for _ in range(REPLAY_STEPS):
                learn(_replayed(recent, 2 * recipe.batch))
        return self.trained(self._heads)

    def _optimiser(self) -> torch.optim.Optimizer:
        tuned = [x for x in self.backbone.parameters() if x.requires_grad]
        groups: list[dict[str, Any]] = [
            {"params": tuned, "betas": (0.9, 0.98)},
            {"params": list(self.heads.parameters()), "weight_decay": 0.1},
        ]
        return torch.optim.AdamW(groups, fused=True)

    def _loss(self, batch: Batch) -> Tensor:
        tokens, mask = self.standardised(batch.tokens), batch.symptom_mask
        with_background = mask.any(1) & (mask.float().mean(1) < 0.85)
        losses = []
        for head in self._heads:
            patches = head.patches(tokens)
            logits = head.logits(patches)
            loss = functional.cross_entropy(logits, batch.targets, label_smoothing=0.1)
            if self._lesion_free_outputs and with_background.any():
                background = head.logits(patches[with_background], -1e4 * mask[with_background])
                no_disease = background.log_softmax(1)[:, self._lesion_free_outputs].logsumexp(1)
                # The clamp acts as label smoothing: a chance of about 0.9 is enough.
                loss = loss - BACKGROUND_WEIGHT * no_disease.clamp(max=-0.1).sum() / len(tokens)
            losses.append(loss)
        return torch.stack(losses).mean()


def _replayed(recent: Sequence[tuple[Tensor, ...]], size: int) -> Batch:
    """A batch from the replay buffer, with a random half of each picture's tokens."""
    drawn = (recent[number] for number in torch.randint(len(recent), (size,)).tolist())
    tokens, targets, mask = map(torch.stack, zip(*drawn, strict=True))
    half = torch.randperm(tokens.shape[1])[: -(-tokens.shape[1] // 2)]
    return Batch(tokens[:, half], targets, mask[:, half])
