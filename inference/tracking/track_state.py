"""Where every tracked lesion is thought to be, as the clip is walked forwards or backwards."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inference.media.geometry import Floats, moved, overlap
from inference.tracking.motion import Landmarks, Step

Indices = NDArray[np.intp]
_OUTWARD = np.array([-1, -1, 1, 1])
_FADING = 0.25
"""How fast trust in a carried box fades from one key frame to the next."""
_CUT_OFF_TRUST = 0.02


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
    """Each edge of each box has its own trust, as the frame's border may have cut that edge off."""

    def __init__(self, footage: Footage, key: int, tracks: int = 0) -> None:
        self._footage = footage
        self._key = key
        self.boxes = np.zeros((tracks, 4))
        self.trust = np.zeros((tracks, 4))
        self._seen_key = np.full(tracks, -1)
        self._seen_boxes = np.zeros((tracks, 4))
        self._strayed = np.zeros(tracks, bool)

    def add_tracks(self, count: int) -> Indices:
        first, none = len(self.boxes), TrackState(self._footage, self._key, count)
        for name in ("boxes", "trust", "_seen_key", "_seen_boxes", "_strayed"):
            setattr(self, name, np.concatenate([getattr(self, name), getattr(none, name)]))
        return np.arange(first, first + count)

    def move_to(self, key: int) -> None:
        start, end = self._footage.keys[self._key].index, self._footage.keys[key].index
        steps = self._footage.steps[min(start, end) + 1 : max(start, end) + 1]
        for step in steps if end > start else reversed(steps):
            self.boxes = step.carry(self.boxes, backwards=end < start)
            if step.cut:
                self.trust[:], self._strayed[:] = 0, True
        self.trust /= 1 + _FADING * self.trust
        self._key = key
        self._recognise_returns()
        self._strayed |= overlap(self.boxes, self._footage.view) == 0

    def observe(self, tracks: Indices, rows: Indices) -> None:
        """These tracks were sighted as these rows of the current key frame."""
        key, view = self._footage.keys[self._key], self._footage.view
        boxes, believed, trust = key.boxes[rows], self.boxes[tracks], self.trust[tracks]
        cut_off = np.abs(boxes - view) < 0.015 * view.max()
        # A cut-off edge says only that the lesion reaches at least that far.
        further = cut_off & (trust > 0) & (believed * _OUTWARD > boxes * _OUTWARD)
        weight = key.scores[rows].sum(1, keepdims=True) * np.where(cut_off, _CUT_OFF_TRUST, 1)
        blended = (believed * trust + boxes * weight) / (trust + weight)
        self.boxes[tracks] = np.where(further, believed, np.where(cut_off, boxes, blended))
        self.trust[tracks] += weight
        self._seen_key[tracks], self._seen_boxes[tracks] = self._key, self.boxes[tracks]
        self._strayed[tracks] = False

    def _recognise_returns(self) -> None:
        """Flow drifts while a lesion is out of view, so place it by its last sighting."""
        keys, view = self._footage.keys, self._footage.view
        near = overlap(self.boxes, view + _OUTWARD * 0.2 * view.max()) > 0
        lost = self.trust.max(1, initial=0) == 0
        returning = self._strayed & (near | lost) & (self._seen_key >= 0)
        for seen in np.unique(self._seen_key[returning])[-8:]:
            motion = keys[seen].landmarks.motion_to(keys[self._key].landmarks)
            if motion is not None:
                tracks = self._strayed & (self._seen_key == seen)
                self.boxes[tracks] = moved(self._seen_boxes[tracks], motion)
                self.trust[tracks & lost] = 0.3
