"""The loaded models, sharing one pass of the backbone wherever they can."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from inference.bundle import model_path
from inference.photo.classifier import Classifier
from inference.result import Opinion
from inference.runtime import Tokeniser, load_tokeniser, pick_device
from inference.tokens import BackboneSpec, Pixels, Tokens

if TYPE_CHECKING:
    from inference.clip.detector import Detections, Detector

CLASSIFIER_SAY = 0.5
"""How much the classifier's view of a box's surroundings weighs against the detector's class."""


class Models:
    def __init__(self, photo: Path, clip: Path, device: str) -> None:
        self.device = pick_device(device)
        self.classifier = Classifier.load(photo, self.device)
        self._clip_path = clip
        self._tokenisers: dict[BackboneSpec, Tokeniser] = {}

    @classmethod
    def live(cls, folder: Path, device: str) -> "Models":
        return cls(model_path("photo", folder), model_path("clip", folder), device)

    @cached_property
    def detector(self) -> "Detector":
        from inference.clip.detector import Detector  # Photos need not wait for torchvision.

        return Detector(self._clip_path, self.device)

    @property
    def clip_version(self) -> str:
        return f"{self.classifier.version}+{self.detector.version}"

    def tokenise(self, pixels: Pixels, spec: BackboneSpec) -> Tokens:
        if spec not in self._tokenisers:
            self._tokenisers[spec] = load_tokeniser(spec, self.device)
        return self._tokenisers[spec](pixels)

    def examine(self, pixels: Pixels) -> tuple[Opinion, "Detections"]:
        """What the classifier makes of a frame, and the lesions in it. Not-rice has none."""
        ours, theirs = self.classifier.card.backbone, self.detector.card.backbone
        tokens = self.tokenise(pixels, ours)
        look = self.classifier.look(tokens)
        opinion = self.classifier.judge(look, pixels)
        if isinstance(theirs, str):
            found = self.detector.detect(pixels)
        else:
            found = self.detector.detect(
                tokens if theirs == ours else self.tokenise(pixels, theirs)
            )
        if opinion.verdict == "not_rice":
            return opinion, found.none()
        around = self.classifier.around(look, found.boxes, self.detector.card.labels)
        return opinion, found.reweighted(np.power(around, CLASSIFIER_SAY))
