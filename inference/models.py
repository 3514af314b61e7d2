"""The loaded models, sharing one pass of the backbone wherever they can."""

import copy
import threading
from typing import TYPE_CHECKING

import numpy as np

from inference.labels import HEALTHY
from inference.photo.classifier import Classifier
from inference.registry import ModelPaths, version_of
from inference.result import Opinion
from inference.runtime import Tokeniser, load_tokeniser, pick_device
from inference.tokens import BackboneSpec, Pixels, Tokens

if TYPE_CHECKING:
    from inference.clip.detector import Detections, Detector

CLASSIFIER_SAY = 0.75
"""How much the classifier's view of a box's surroundings weighs against the detector's class."""


class Models:
    """Threads may share it."""

    def __init__(self, paths: ModelPaths, device: str, threads: int = 0) -> None:
        """`threads` is for each pass of the backbone on a CPU; 0 takes every core."""
        self._threads = threads
        self.device = pick_device(device)
        self.classifier = Classifier.load(paths.photo, self.device)
        self._clip_path = paths.clip
        self._detector: Detector | None = None
        self._tokenisers: dict[BackboneSpec, Tokeniser] = {}
        self._loading = threading.Lock()

    def updated(self, paths: ModelPaths) -> "Models":
        """After a promotion or a rollback. What has not changed stays loaded."""
        models = copy.copy(self)
        models._clip_path = paths.clip
        if version_of(paths.photo) != self.classifier.version:
            models.classifier = Classifier.load(paths.photo, self.device)
            if models.classifier.card.backbone != self.classifier.card.backbone:
                models._tokenisers = {}
        if self._detector and self._detector.version != version_of(paths.clip):
            models._detector = None
        return models

    @property
    def detector(self) -> "Detector":
        from inference.clip.detector import Detector  # Photos need not wait for torchvision.

        self._detector = self._detector or Detector.load(self._clip_path, self.device)
        return self._detector

    @property
    def clip_version(self) -> str:
        return f"{self.classifier.version}+{self.detector.version}"

    def tokenise(self, pixels: Pixels, spec: BackboneSpec) -> Tokens:
        with self._loading:
            if spec not in self._tokenisers:
                self._tokenisers[spec] = load_tokeniser(spec, self.device, self._threads)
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
