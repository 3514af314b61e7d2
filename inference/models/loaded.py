"""The loaded models, sharing one pass of the backbone wherever they can."""

import threading
from typing import TYPE_CHECKING

import numpy as np

from inference.labels import HEALTHY
from inference.models.classifier.model import Classifier
from inference.models.registry import ModelPaths, version_of
from inference.models.runtime import FeatureExtractor, load_tokeniser, pick_device
from inference.result import Opinion
from inference.tokens import BackboneSpec, Pixels, Tokens

if TYPE_CHECKING:
    from inference.models.detector.model import Detections, Detector

CLASSIFIER_SAY = 0.75
"""How much the classifier's view of a box's surroundings weighs against the detector's class."""


class Models:
    """Threads may share it."""

    def __init__(self, paths: ModelPaths, device: str, threads: int = 0) -> None:
        """`threads` is for each photo's pass of the backbone on a CPU; 0 takes every core."""
        self._threads = threads
        self.device = pick_device(device)
        self._clip_path, self._versions = paths.clip, tuple(map(version_of, paths))
        self.classifier = Classifier.load(paths.photo, self.device)
        self._detector: Detector | None = None
        self._tokenisers: dict[tuple[BackboneSpec, int], FeatureExtractor] = {}
        self._loading = threading.Lock()

    def updated(self, paths: ModelPaths) -> "Models":
        """After a promotion or a rollback. A backbone that has not changed stays loaded."""
        if tuple(map(version_of, paths)) == self._versions:
            return self
        models = Models(paths, self.device.type, self._threads)
        if models.classifier.card.backbone == self.classifier.card.backbone:
            models._tokenisers, models._loading = self._tokenisers, self._loading
        return models

    @property
    def detector(self) -> "Detector":
        from inference.models.detector.model import (
            Detector,  # Photos need not wait for torchvision.
        )

        with self._loading:
            self._detector = self._detector or Detector.load(self._clip_path, self.device)
        return self._detector

    @property
    def clip_version(self) -> str:
        return f"{self.classifier.version}+{self.detector.version}"

    def tokenise(self, pixels: Pixels, spec: BackboneSpec) -> Tokens:
        return self._tokeniser(spec, self._threads)(pixels)

    def examine(self, pixels: Pixels) -> tuple[Opinion, "Detections"]:
        """What the classifier makes of a frame, and the lesions in it. Not-rice has none."""
        ours, theirs = self.classifier.card.backbone, self.detector.card.backbone
        tokens = self._tokenise_frame(pixels, ours)
        look = self.classifier.look(tokens)
        opinion = self.classifier.judge(look, pixels, filmed=True)
        if isinstance(theirs, str):
            found = self.detector.detect(pixels)
        else:
            tokens = tokens if theirs == ours else self._tokenise_frame(pixels, theirs)
            found = self.detector.detect(tokens)
        if opinion.verdict == "not_rice":
            return opinion, found.none()
        around = self.classifier.around(look, found.boxes, (*self.detector.card.labels, HEALTHY))
        return opinion, found.reweighted(
            np.power(around[:, :-1], CLASSIFIER_SAY), 1 - around[:, -1]
        )

    def _tokenise_frame(self, pixels: Pixels, spec: BackboneSpec) -> Tokens:
        """A wide one goes in halves, as attention costs the square of what it takes in at once."""
        sides = pixels.shape[:2]
        axis, parts = int(np.argmax(sides)), 2 if max(sides) > 1.5 * min(sides) else 1
        tokenise = self._tokeniser(spec, threads=1)  # Frames are examined side by side.
        return np.concatenate([tokenise(x.copy()) for x in np.split(pixels, parts, axis)], axis)

    def _tokeniser(self, spec: BackboneSpec, threads: int) -> FeatureExtractor:
        key = spec, threads if self.device.type == "cpu" else 0
        with self._loading:
            if key not in self._tokenisers:
                self._tokenisers[key] = load_tokeniser(spec, self.device, threads)
        return self._tokenisers[key]
