"""The settings of a classifier's training, and what a trainer gives back."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor

from inference.models.classifier.head import Head
from inference.tokens import DINOV2_SMALL, BackboneSpec


@dataclass(frozen=True)
class PhotoRecipe:
    """The defaults are for fine-tuning the backbone, as the shipped model was."""

    backbone: BackboneSpec = DINOV2_SMALL
    side: int = 280
    width: int = 128
    """The number of features inside a head."""
    steps: int = 2000
    batch: int = 16
    learning_rate: float = 2e-4
    separated: tuple[str, ...] = ()
    """Labels whose symptoms are trained as classes of their own."""


FROZEN = PhotoRecipe(side=336, steps=2400, batch=32, learning_rate=3e-3)
"""For heads alone, on a frozen backbone."""


@dataclass(frozen=True)
class TrainedHeads:
    backbone: BackboneSpec
    heads: Sequence[Head]
    centre: Tensor
    spread: Tensor
    """The heads read tokens standardised by these. Each has a row for each layer, in order."""
