"""The settings of a detector's training."""

from collections.abc import Iterable
from dataclasses import dataclass

import torch

from inference.training.optimisation import warmup_cosine


@dataclass(frozen=True)
class DetectorRecipe:
    steps: int = 12_000
    batch: int = 4
    learning_rate: float = 1e-3
    side: int = 336

    def optimiser(self, parameters: Iterable[torch.nn.Parameter]) -> torch.optim.Optimizer:
        return torch.optim.AdamW(parameters, self.learning_rate, weight_decay=0.05, fused=True)

    def learning_rate_at(self, step: int) -> float:
        return self.learning_rate * warmup_cosine(step, self.steps, 0.03 * self.steps)
