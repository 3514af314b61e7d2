"""One training run of the study: a head on a frozen backbone, scored after every epoch."""

import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.metrics import f1_score
from torch.nn import functional

from inference.models.classifier.head import Head, PoolingHead
from inference.research.study.design import Design
from inference.tokens import BackboneSpec
from inference.training.classifier.head_trainer import HeadTrainer
from inference.training.classifier.recipe import FROZEN
from inference.training.token_cache import extract_tokens
from inference.training.views import View

WIDTH = 64


@dataclass
class Run:
    true: NDArray[np.int64]
    chances: NDArray[np.float32] = field(default_factory=lambda: np.empty((0, 0), np.float32))
    accuracies: list[float] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)
    heat_maps: dict[int, NDArray[np.float32]] = field(default_factory=dict)
    """Grad-CAM for the class that was predicted, by validation photo."""

    def add_epoch(self, logits: torch.Tensor) -> None:
        self.chances = logits.softmax(1).numpy()
        self.accuracies.append(float((self.chances.argmax(1) == self.true).mean()))
        self.losses.append(float(functional.cross_entropy(logits, torch.from_numpy(self.true))))

    def merged(self, others: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """True and predicted classes with the symptoms as one, so A compares with B and C."""
        summed = np.column_stack([self.chances[:, :others], self.chances[:, others:].sum(1)])
        return self.true.clip(max=others), summed.argmax(1)

    def figures(self, others: int) -> dict[str, float]:
        true, predicted = self.merged(others)
        return {
            "accuracy_as_trained": self.accuracies[-1],
            "accuracy_merged": float((true == predicted).mean()),
            "f1_of_the_symptoms_merged": float(f1_score(true == others, predicted == others)),
        }


def run(
    design: Design,
    configuration: str,
    seed: int,
    backbone: BackboneSpec,
    side: int,
    device: torch.device,
) -> Run:
    training = design.training_for(configuration, seed)
    views, validation = (
        extract_tokens(list(map(View, x)), backbone, side, device)
        for x in (training, design.validation)
    )
    targets, true = (
        torch.tensor([design.class_of(y, configuration) for y in x])
        for x in (training, design.validation)
    )
    epoch = -(-len(training) // FROZEN.batch)
    recipe = replace(FROZEN, backbone=backbone, side=side, width=WIDTH, steps=epoch * design.epochs)
    trainer = HeadTrainer(
        views, targets.tolist(), len(design.classes(configuration)), recipe, device
    )
    outcome = Run(true.numpy())

    head, title = trainer.new_head(PoolingHead, seed), f"{backbone.name} {configuration}{seed + 1}"
    with tempfile.TemporaryDirectory() as cache:  # A resumed run would lack its early epochs.
        for step in trainer.train(head, seed, title, Path(cache)):
            if (step + 1) % epoch == 0:
                with torch.no_grad():
                    logits = torch.cat([head.eval()(trainer.standardised(x)) for x in validation])
                outcome.add_epoch(logits.cpu())
    chance_of_truth = outcome.chances[range(len(true)), outcome.true]
    for number in range(len(design.others), outcome.chances.shape[1]):
        its = np.flatnonzero(outcome.true == number)
        for row in its[chance_of_truth[its].argsort()[[0, -1]]].tolist():
            heat = _grad_cam(head, trainer.standardised(validation[row]))
            outcome.heat_maps[row] = heat.reshape(validation[row].tokens().shape[:2])
    return outcome


def _grad_cam(head: Head, tokens: torch.Tensor) -> NDArray[np.float32]:
    logits = head.eval()(tokens.requires_grad_())
    (gradient,) = torch.autograd.grad(logits.max(), tokens)
    heat = (gradient.mean(1, keepdim=True) * tokens).sum(-1)
    # Attention spreads the whole picture into every token, so the common part is subtracted.
    return (heat - heat.median()).relu().detach().cpu().numpy()
