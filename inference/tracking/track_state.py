"""Where every tracked lesion is estimated to be, as the clip is walked forwards or backwards."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inference.media.geometry import Floats, moved, overlap
from inference.tracking.motion import Landmarks, Step

Indices = NDArray[np.intp]
_OUTWARD = np.array([-1, -1, 1, 1])
_PROCESS_NOISE = 0.25
"""How fast the certainty of a carried box falls from one key frame to the next."""
_CUT_OFF_CERTAINTY = 0.02


@dataclass(frozen=True)
class KeyFrame:
    index: int
    boxes: Floats
    """In pixels of the small grey frame."""
    scores: Floats
    sharpness: float
    landmarks: Landmarks


@dataclass(frozen=True)
class Footage:
    size: tuple[int, int]
    steps: Sequence[Step]
    keys: Sequence[KeyFrame]

    @property
    def view(self) -> Floats:
        return np.array([0, 0, *self.size], float)


class TrackState:
    """A Kalman-style filter. Each edge has its own certainty, as the frame may cut one off."""

    def __init__(self, footage: Footage, key: int, tracks: int = 0) -> None:
        self._footage = footage
        self._key = key
        self.boxes = np.zeros((tracks, 4))
        self.certainty = np.zeros((tracks, 4))
        self._seen_key = np.full(tracks, -1)
        self._seen_boxes = np.zeros((tracks, 4))
        self._left_view = np.zeros(tracks, bool)

    def add_tracks(self, count: int) -> Indices:
        first, none = len(self.boxes), TrackState(self._footage, self._key, count)
        for name in ("boxes", "certainty", "_seen_key", "_seen_boxes", "_left_view"):
            setattr(self, name, np.concatenate([getattr(self, name), getattr(none, name)]))
        return np.arange(first, first + count)

    def move_to(self, key: int) -> None:
        start, end = self._footage.keys[self._key].index, self._footage.keys[key].index
        steps = self._footage.steps[min(start, end) + 1 : max(start, end) + 1]
        for step in steps if end > start else reversed(steps):
            self.boxes = step.carry(self.boxes, backwards=end < start)
            if step.cut:
                self.certainty[:], self._left_view[:] = 0, True
        self.certainty /= 1 + _PROCESS_NOISE * self.certainty
        self._key = key
        self._reidentify()
        self._left_view |= overlap(self.boxes, self._footage.view) == 0

    def observe(self, tracks: Indices, rows: Indices) -> None:
        """These tracks were detected as these rows of the current key frame."""
        key, view = self._footage.keys[self._key], self._footage.view
        boxes, predicted, certainty = key.boxes[rows], self.boxes[tracks], self.certainty[tracks]
        cut_off = np.abs(boxes - view) < 0.015 * view.max()
        # A cut-off edge says only that the lesion reaches at least that far.
        further = cut_off & (certainty > 0) & (predicted * _OUTWARD > boxes * _OUTWARD)
        weight = key.scores[rows].sum(1, keepdims=True) * np.where(cut_off, _CUT_OFF_CERTAINTY, 1)
        blended = (predicted * certainty + boxes * weight) / (certainty + weight)
        self.boxes[tracks] = np.where(further, predicted, np.where(cut_off, boxes, blended))
        self.certainty[tracks] += weight
        self._seen_key[tracks], self._seen_boxes[tracks] = self._key, self.boxes[tracks]
        self._left_view[tracks] = False

    def _reidentify(self) -> None:
        """Flow drifts while a lesion is out of view, so place it again by matching landmarks."""
        keys, view = self._footage.keys, self._footage.view
        near = overlap(self.boxes, view + _OUTWARD * 0.2 * view.max()) > 0
        lost = self.certainty.max(1, initial=0) == 0
        returning = self._left_view & (near | lost) & (self._seen_key >= 0)
        for seen in np.unique(self._seen_key[returning])[-8:]:
            motion = keys[seen].landmarks.motion_to(keys[self._key].landmarks)
            if motion is not None:
                tracks = self._left_view & (self._seen_key == seen)
                self.boxes[tracks] = moved(self._seen_boxes[tracks], motion)
                self.certainty[tracks & lost] = 0.3
