"""Says what a photo shows, or why it will not."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from inference.models.classifier.calibration import Calibration
from inference.models.classifier.head import make_heads
from inference.models.classifier.network import Activations, PhotoNetwork
from inference.models.classifier.quality import checked
from inference.models.model_file import ModelCard, load_bundle
from inference.result import Opinion
from inference.tokens import BackboneSpec, Pixels, Tokens


class PhotoCard(ModelCard, frozen=True, extra="forbid"):
    kind: Literal["photo"] = "photo"
    backbone: BackboneSpec
    side: int
    """A photo is squeezed to a square of this side."""
    depth: int
    width: int
    members: int
    earlier: int = 0
    """This many of the last members read the backbone's layer before the last."""
    averaging: bool = False
    """It has the published classifier's head instead of ours."""
    symptom_classes: tuple[int, ...] = ()
    """For each symptom that was trained apart, the number of its label."""
    calibration: Calibration
    second_look_from: float = 0
    """The confidence that local cases show a diagnosis after a second look to need."""


class Classifier:
    def __init__(self, card: PhotoCard, network: PhotoNetwork, version: str = "") -> None:
        self.card, self.network, self.version = card, network.eval(), version

    @classmethod
    def load(cls, path: Path, device: torch.device) -> "Classifier":
        bundle = load_bundle(path, PhotoCard)
        return cls.build(bundle.card, bundle.part("network"), device, bundle.version)

    @classmethod
    def build(
        cls, card: PhotoCard, tensors: dict[str, Tensor], device: torch.device, version: str = ""
    ) -> "Classifier":
        outputs = len(card.symptom_classes) + len(card.labels) + 1
        heads = make_heads(card.averaging, card.members, card.depth, card.width, outputs)
        sizes = len(tensors["memory"]), len(tensors["local_say"])
        for head in heads[len(heads) - card.earlier :]:
            head.layer = -2
        network = PhotoNetwork(heads, card.depth, *sizes, card.symptom_classes)
        network.load_state_dict(tensors)
        return cls(card, network.to(device), version)

    def activations(self, tokens: Tokens) -> Activations:
        return self.network.activations(tokens)

    def judge(self, activations: Activations, pixels: Pixels, filmed: bool = False) -> Opinion:
        opinion = self.card.calibration.opinion(activations.reading, self.card.labels)
        return checked(opinion, pixels, filmed)

    def evidence(self, activations: Activations, label: str) -> NDArray[np.float32]:
        return self.network.evidence(activations, self.card.labels.index(label))

    def around(
        self, activations: Activations, boxes: NDArray[np.float32], labels: Sequence[str]
    ) -> NDArray[np.float32]:
        """For each box, the chance of each of these labels, judged by its surroundings alone."""
        chances = self.network.logits_around(activations, boxes).softmax(1).numpy()
        known = dict(zip(self.card.labels, chances.T, strict=True))
        neutral = np.full(len(boxes), 1 / len(labels), np.float32)
        return np.stack([known.get(label, neutral) for label in labels], axis=1)
