"""The loaded models, sharing one pass of the backbone wherever they can."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from inference.labels import HEALTHY
from inference.photo.classifier import Classifier
from inference.registry import Registry, version_of
from inference.result import Opinion
from inference.runtime import Tokeniser, load_tokeniser, pick_device
from inference.tokens import BackboneSpec, Pixels, Tokens

if TYPE_CHECKING:
    from inference.clip.detector import Detections, Detector

CLASSIFIER_SAY = 0.75
"""How much the classifier's view of a box's surroundings weighs against the detector's class."""


class Models:
    def __init__(self, photo: Path, clip: Path, device: str) -> None:
        self.device = pick_device(device)
        self.classifier = Classifier.load(photo, self.device)
        self._clip_path = clip
        self._detector: Detector | None = None
        self._tokenisers: dict[BackboneSpec, Tokeniser] = {}

    @classmethod
    def live(cls, registry: Registry, device: str) -> "Models":
        return cls(registry.live_path("photo"), registry.live_path("clip"), device)

    def follow(self, registry: Registry) -> None:
        """Pick up a promotion or a rollback. The backbone stays loaded."""
        if registry.live_version("photo") != self.classifier.version:
            self.classifier = Classifier.load(registry.live_path("photo"), self.device)
        self._clip_path = registry.live_path("clip")
        if self._detector and self._detector.version != version_of(self._clip_path):
            self._detector = None

    @property
    def detector(self) -> "Detector":
        from inference.clip.detector import Detector  # Photos need not wait for torchvision.

        self._detector = self._detector or Detector.load(self._clip_path, self.device)
        return self._detector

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
        opinion = self.classifier.judge(look, pixels, filmed=True)
        if isinstance(theirs, str):
            found = self.detector.detect(pixels)
        else:
            found = self.detector.detect(
                tokens if theirs == ours else self.tokenise(pixels, theirs)
            )
        if opinion.verdict == "not_rice":
            return opinion, found.none()
        around = self.classifier.around(look, found.boxes, (*self.detector.card.labels, HEALTHY))
        return opinion, found.reweighted(
            np.power(around[:, :-1], CLASSIFIER_SAY), 1 - around[:, -1]
        )
