"""Finds lesions in one picture."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from inference.media.geometry import REPEAT, nesting
from inference.models.detector.network import DetectorCard, LesionNetwork, TokenPyramid
from inference.models.model_file import load_bundle
from inference.tokens import Tokens

FAINTEST = 0.1
FRAME_ZOOM = 7 / 6
"""A frame shows more of the field than a training photo does, so it is given more pixels."""
_PATCH_PAIR = 28
"""Sides are multiples of two patches, so that a wide frame can be split in half."""


@dataclass(frozen=True)
class Detections:
    boxes: NDArray[np.float32]
    """Corners as shares of the picture's sides, one row a lesion."""
    scores: NDArray[np.float32]
    """One column for each of the detector's labels. What a row lacks to 1 is background."""

    def none(self) -> "Detections":
        return Detections(self.boxes[:0], self.scores[:0])

    def distinct(self, least: float) -> "Detections":
        """Those that score this much, without any that lies mostly inside a better one."""
        best, kept = self.scores.max(1, initial=0), list[int]()
        for row in np.argsort(-best)[: int((best >= least).sum())].tolist():
            if (nesting(self.boxes[row], self.boxes[kept]) < REPEAT).all():
                kept.append(row)
        return Detections(self.boxes[kept], self.scores[kept])

    def reweighted(self, weights: NDArray[np.float32], scale: NDArray[np.float32]) -> "Detections":
        """Shares each lesion's score out again by `weights`, and multiplies it by `scale`."""
        shifted = self.scores * weights + 1e-9
        return Detections(
            self.boxes, shifted * (scale * self.scores.sum(1) / shifted.sum(1))[:, None]
        )


def build_network(card: DetectorCard) -> LesionNetwork:
    if card.cnn:
        # Imported here, as it needs timm, which is slow to import.
        from inference.models.detector.cnn_backbones import CnnBackbone

        return LesionNetwork(CnnBackbone(card.cnn), len(card.labels))
    return LesionNetwork(TokenPyramid(card.depth), len(card.labels))


class Detector:
    def __init__(self, card: DetectorCard, network: LesionNetwork, version: str = "") -> None:
        self.card, self.network, self.version = card, network.eval(), version
        self.device = next(network.parameters()).device

    @classmethod
    def load(cls, path: Path, device: torch.device) -> "Detector":
        bundle = load_bundle(path, DetectorCard)
        network = build_network(bundle.card)
        network.load_state_dict(bundle.part("network"))
        return cls(bundle.card, network.to(device), bundle.version)

    def input_size(self, size: tuple[int, int]) -> tuple[int, int]:
        """The picture's shape, at this model's area, in whole pairs of patches."""
        scale = FRAME_ZOOM * self.card.side / math.sqrt(size[0] * size[1]) / _PATCH_PAIR
        width, height = (_PATCH_PAIR * max(2, round(side * scale)) for side in size)
        return width, height

    def detect(self, tokens: Tokens, least: float = FAINTEST) -> Detections:
        with torch.inference_mode():
            boxes, scores = self.network.find(torch.tensor(tokens, device=self.device), least)
        return Detections(boxes.cpu().numpy(), scores.cpu().numpy())
