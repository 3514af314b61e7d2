"""The detectors of Li et al. 2020: CNN backbones trained end to end, and that paper's schedule."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from inference.models.detector.cnn_backbones import CnnBackbone
from inference.models.detector.model import Detector
from inference.models.detector.network import LesionNetwork
from inference.models.runtime import CACHE
from inference.tokens import RAW_PIXELS
from inference.training.detector.examples import balanced_chances
from inference.training.detector.recipe import DetectorRecipe
from inference.training.detector.trainer import card_for, fit
from inference.training.token_cache import extract_tokens
from inference.training.views import View


@dataclass(frozen=True)
class PublishedSchedule(DetectorRecipe):
    """SGD, with the learning rate divided by ten after each third of the steps."""

    steps: int = 60_000
    batch: int = 1
    learning_rate: float = 0.002

    def optimiser(self, parameters: Iterable[torch.nn.Parameter]) -> torch.optim.Optimizer:
        return torch.optim.SGD(parameters, self.learning_rate, momentum=0.9, weight_decay=1e-4)

    def learning_rate_at(self, step: int) -> float:
        return self.learning_rate * 0.1 ** (3 * step // self.steps)


END_TO_END = DetectorRecipe(learning_rate=1e-4)
"""Our schedule, at the lower rate that a whole CNN needs."""


def train_cnn_detector(
    views: Sequence[View],
    cnn: str,
    pretrained: bool,
    recipe: DetectorRecipe,
    device: torch.device,
    cache: Path = CACHE,
) -> Detector:
    examples = extract_tokens(views, RAW_PIXELS, recipe.side, device, cache)
    card = card_for(examples, RAW_PIXELS, recipe.side).model_copy(update={"cnn": cnn})
    torch.manual_seed(0)
    network = LesionNetwork(CnnBackbone(cnn, pretrained), len(card.labels))
    detector = Detector(card, network.to(device))
    fit(detector, examples, balanced_chances(views), recipe, cache)
    return detector
