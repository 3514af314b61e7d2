"""Runs a detector over photos, and turns its surest boxes into training labels (self-training)."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from inference.data.dataset import LabelledBox, Sample
from inference.models.detector.model import Detections, Detector
from inference.models.runtime import CACHE
from inference.training.token_cache import extract_tokens
from inference.training.views import View

LEAST_SCORE = 0.5
"""A box becomes a label if its classes' scores add up to this."""
VIEWS_EACH = 3


def detections(
    detector: Detector, samples: Sequence[Sample], device: torch.device, cache: Path = CACHE
) -> list[Detections]:
    """Includes faint ones, which average precision needs."""
    card = detector.card
    views = extract_tokens(list(map(View, samples)), card.backbone, card.side, device, cache)
    return [detector.detect(view.tokens(), least=0.02) for view in views]


def pseudo_labelled(
    detector: Detector, unboxed: Sequence[Sample], device: torch.device
) -> list[View]:
    """Views of photos whose lesions the detector finds. The photo's label gives their class."""
    views: list[View] = []
    for sample, found in zip(unboxed, detections(detector, unboxed, device), strict=True):
        of_any_class = Detections(found.boxes, found.scores.sum(1, keepdims=True))
        corners = of_any_class.distinct(LEAST_SCORE).boxes.tolist()
        if boxes := tuple(LabelledBox(sample.label, tuple(box)) for box in corners):
            boxed = replace(sample, boxes=boxes)
            views += (View(boxed, "cropped", number) for number in range(VIEWS_EACH))
    return views
