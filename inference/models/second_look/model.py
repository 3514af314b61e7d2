"""The second look: a large frozen model that is asked when the classifier is not sure."""

import threading
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import torch
from PIL import Image
from pydantic import BaseModel
from safetensors import SafetensorError
from torch import nn

from inference.errors import InputError
from inference.media.photos import squeezed
from inference.models.classifier.calibration import Calibration
from inference.models.classifier.model import PhotoCard
from inference.models.classifier.network import Reading
from inference.models.export import Definition
from inference.models.model_file import load_tensors
from inference.models.registry import SHIPPED
from inference.models.runtime import Runner, load_runner
from inference.models.second_look.network import LargeNetwork
from inference.models.second_look.reading import CombinedReading, LargeReading, combined

SECOND_LOOK = SHIPPED / "second_look.safetensors"
REPOSITORY = "google/siglip2-base-patch16-224"
SIDE = 224
LAYERS = (7, 9)


def _vision_tower() -> nn.Module:
    from inference.models.second_look.siglip import VisionTower  # A cached export needs no timm.

    try:
        return VisionTower(REPOSITORY, LAYERS)
    except (OSError, SafetensorError) as error:
        raise InputError(
            f"Cannot load {REPOSITORY}, which comes from huggingface.co on first use. To do "
            f"without it, set PADDYSCAN_LARGE_MODELS=false. The cause: {error}"
        ) from error


# The inputs of each block's last layer have outliers, which 8 bits cannot hold beside the rest.
VISION_TOWER = Definition(
    "siglip2-base-patch16-224.r1", _vision_tower, SIDE, unquantised=(3072, 768), large=True
)


class SecondLookCard(BaseModel, frozen=True, extra="forbid"):
    labels: tuple[str, ...]
    subjects: tuple[str, ...]
    """What each text prompt stands for."""
    calibration: Calibration
    """Of the combined reading."""


class SecondLook:
    """Threads may share it."""

    def __init__(
        self, card: SecondLookCard, network: LargeNetwork, start: Callable[[], Runner]
    ) -> None:
        """`start` loads the vision tower, which waits until a photo needs it."""
        self.card, self._network, self._runner = card, network.eval(), cache(start)
        self._loading = threading.Lock()

    @classmethod
    def load(
        cls, beside: PhotoCard, device: torch.device, threads: int = 0, path: Path = SECOND_LOOK
    ) -> "SecondLook | None":
        """None beside a classifier that it does not suit."""
        card, tensors = load_tensors(path, SecondLookCard)
        network = LargeNetwork(len(card.labels), card.subjects)
        network.load_state_dict(tensors)
        loaded = cls(card, network, partial(load_runner, VISION_TOWER, device, threads))
        return loaded if loaded.suits(beside) else None

    def suits(self, classifier: PhotoCard) -> bool:
        """Its scores can be weighed only with those of a classifier that has all its labels."""
        return set(self.card.labels) <= set(classifier.labels)

    def read(self, image: Image.Image) -> LargeReading:
        with self._loading:
            run = self._runner()
        return self._network.read(*run(squeezed(image, (SIDE, SIDE))))

    def combine(self, beside: PhotoCard, small: Reading, large: LargeReading) -> CombinedReading:
        shared = [beside.labels.index(label) for label in self.card.labels]
        return combined(small, large, shared)

    def calibration(self, beside: PhotoCard) -> Calibration:
        """Its own, made as strict as local cases have shown that it must be."""
        own = self.card.calibration
        return own.model_copy(
            update={
                "diagnosis_from": max(own.diagnosis_from, beside.second_look_from),
                "healthy_from": max(own.healthy_from, beside.second_look_from),
                "single_source": beside.calibration.single_source,
            }
        )
