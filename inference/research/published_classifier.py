"""The classifier of Zhou et al. 2022: ResNet-50 at 500 px, trained whole for 50 epochs of SGD."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch.nn import functional

from inference.data.dataset import Sample
from inference.models.classifier.head import AveragingHead
from inference.tokens import BackboneSpec
from inference.training.augmentation.cropping import rotated_crop
from inference.training.classifier.backbone_trainer import BackboneTrainer
from inference.training.classifier.recipe import PhotoRecipe, TrainedHeads
from inference.training.classifier.trainer import PhotoTraining, Sources

RESNET_50 = BackboneSpec(name="resnet50.a1_in1k", layers=(-1,))
EPOCHS, BATCH = 50, 32


def published_recipe(samples: Sequence[Sample]) -> PhotoRecipe:
    steps = EPOCHS * sum(sample.split == "train" for sample in samples) // BATCH
    return PhotoRecipe(RESNET_50, side=500, steps=steps, batch=BATCH, learning_rate=1e-3)


class PublishedTraining(PhotoTraining):
    """Calibrated and saved as ours is, so that the two can be compared."""

    def train_heads(self, left_out: Sources, title: str) -> TrainedHeads:
        samples, recipe = self.training_without(left_out), self.recipe_without(left_out)
        targets, outputs = self.classes.outputs(samples), self.classes.output_count
        return _SgdTrainer(samples, targets, outputs, recipe, self.device).run(title, self.cache)


class _SgdTrainer(BackboneTrainer):
    def __init__(
        self,
        samples: Sequence[Sample],
        targets: Sequence[int],
        outputs: int,
        recipe: PhotoRecipe,
        device: torch.device,
    ) -> None:
        super().__init__(
            samples, targets, recipe, device, lambda x, rng: rotated_crop(x, recipe.side, rng)
        )
        self.head = AveragingHead(len(self.centre), outputs).to(device)

    def run(self, title: str, cache: Path) -> TrainedHeads:
        trained = [x for x in self.parameters() if x.requires_grad]
        optimiser = torch.optim.SGD(trained, self.recipe.learning_rate, momentum=0.9)
        for step in self.steps(optimiser, title, cache):
            batch = self.batch(step)
            logits = self.head(self.standardised(batch.tokens))
            optimiser.zero_grad()
            functional.cross_entropy(logits, batch.targets).backward()
            optimiser.step()
        return self.trained([self.head])
