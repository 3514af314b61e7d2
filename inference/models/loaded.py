"""The loaded models, sharing one pass of the backbone wherever they can."""

import threading
from typing import TYPE_CHECKING

import numpy as np

from inference.models.classifier.model import Classifier
from inference.models.detector.context import rescored
from inference.models.devices import pick_device
from inference.models.plant_finder import PlantFinder
from inference.models.registry import ModelPaths, version_of
from inference.models.runtime import FeatureExtractor, load_extractor
from inference.models.second_look.model import SecondLook
from inference.result import Opinion
from inference.tokens import BackboneSpec, Pixels, Tokens

if TYPE_CHECKING:
    from inference.models.detector.model import Detections, Detector


class Models:
    """Threads may share it."""

    def __init__(
        self, paths: ModelPaths, device: str, threads: int = 0, large_models: bool = True
    ) -> None:
        """`threads` is for each photo's pass of the backbone on a CPU; 0 takes every core."""
        self._threads, self._large_models = threads, large_models
        self.device = pick_device(device)
        self._clip_path, self._versions = paths.clip, tuple(map(version_of, paths))
        self.classifier = Classifier.load(paths.photo, self.device)
        self.plant_finder = PlantFinder.load(self.classifier.card.backbone)
        self.second_look = (
            SecondLook.load(self.classifier.card, self.device, threads) if large_models else None
        )
        self._detector: Detector | None = None
        self._extractors: dict[tuple[BackboneSpec, int], FeatureExtractor] = {}
        self._loading = threading.Lock()

    def updated(self, paths: ModelPaths) -> "Models":
        """After a promotion or a rollback. A backbone that has not changed stays loaded."""
        if tuple(map(version_of, paths)) == self._versions:
            return self
        models = Models(paths, self.device.type, self._threads, self._large_models)
        if models.classifier.card.backbone == self.classifier.card.backbone:
            models._extractors, models._loading = self._extractors, self._loading
        if models.second_look and self.second_look:
            models.second_look = self.second_look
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

    def extract_features(self, pixels: Pixels, spec: BackboneSpec) -> Tokens:
        return self._extractor(spec, self._threads)(pixels)

    def examine(self, pixels: Pixels) -> tuple[Opinion, "Detections"]:
        """What the classifier makes of a frame, and the lesions in it. Not-rice has none."""
        ours, theirs = self.classifier.card.backbone, self.detector.card.backbone
        tokens = self._frame_features(pixels, ours)
        activations = self.classifier.activations(tokens)
        opinion = self.classifier.judge(activations, pixels, filmed=True)
        tokens = tokens if theirs == ours else self._frame_features(pixels, theirs)
        found = self.detector.detect(tokens)
        if opinion.verdict == "not_rice":
            return opinion, found.none()
        return opinion, rescored(found, self.detector.card.labels, self.classifier, activations)

    def _frame_features(self, pixels: Pixels, spec: BackboneSpec) -> Tokens:
        """A wide one goes in halves, as attention costs the square of what it takes in at once."""
        sides = pixels.shape[:2]
        axis, parts = int(np.argmax(sides)), 2 if max(sides) > 1.5 * min(sides) else 1
        extract = self._extractor(spec, threads=1)  # Frames are examined side by side.
        return np.concatenate([extract(x.copy()) for x in np.split(pixels, parts, axis)], axis)

    def _extractor(self, spec: BackboneSpec, threads: int) -> FeatureExtractor:
        key = spec, threads if self.device.type == "cpu" else 0
        with self._loading:
            if key not in self._extractors:
                self._extractors[key] = load_extractor(spec, self.device, threads)
        return self._extractors[key]
