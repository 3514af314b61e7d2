"""How a classifier is trained."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from inference.data.dataset import Sample
from inference.labels import NOT_RICE
from inference.models.classifier.head import Head
from inference.tokens import DINOV2_SMALL, BackboneSpec


@dataclass(frozen=True)
class PhotoRecipe:
    method: Literal["tuned", "frozen", "published"] = "tuned"
    backbone: BackboneSpec = DINOV2_SMALL
    side: int = 280
    width: int = 128
    steps: int = 2000
    batch: int = 16
    rate: float = 2e-4
    separated: tuple[str, ...] = ()
    """Labels whose symptoms are trained as classes of their own."""


FROZEN = PhotoRecipe("frozen", side=336, steps=2400, batch=32, rate=3e-3)


def preset(method: str, photos: int) -> PhotoRecipe:
    if method == "published":  # Zhou et al. 2022: ResNet-50 at 500 px, for 50 epochs of SGD.
        resnet = BackboneSpec(name="resnet50.a1_in1k", layers=(-1,))
        return PhotoRecipe("published", resnet, 500, steps=50 * photos // 32, batch=32, rate=1e-3)
    return FROZEN if method == "frozen" else PhotoRecipe()


@dataclass(frozen=True)
class Taught:
    backbone: BackboneSpec
    heads: Sequence[Head]
    centre: Tensor
    spread: Tensor
    """The heads read tokens less `centre` and divided by `spread`."""
    earlier: int = 0
    """This many of the last heads read the layer before the last, whose `centre` comes first."""


def partly_balanced(samples: Sequence[Sample]) -> NDArray[np.float64]:
    """The chance of drawing each: halfway between all alike, and every label of every source."""
    kinds = [(x.label, "" if x.label == NOT_RICE else x.source) for x in samples]
    _, kind, counts = np.unique(kinds, axis=0, return_inverse=True, return_counts=True)
    shots = Counter(sample.group for sample in samples)
    # Thirty shots of one scene teach little more than a few.
    within = np.array([shots[sample.group] for sample in samples]) ** -0.5
    chances = within / np.bincount(kind, within)[kind] * counts[kind] ** 0.5
    chances[[label == NOT_RICE for label, _ in kinds]] *= 1.5  # It stands for many kinds.
    return np.asarray(chances / chances.sum())
