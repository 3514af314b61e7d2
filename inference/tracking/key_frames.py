"""Chooses the frames to detect on: the sharpest of each stretch that shows new plant."""

from collections.abc import Iterator
from dataclasses import dataclass

import av
import numpy as np

from inference.media.clips import TICK, Clip, Converter
from inference.media.geometry import iou, moved
from inference.outputs import fitted
from inference.tokens import Pixels
from inference.tracking.motion import Step, sharpness, step_between

SOONEST_SECONDS, LATEST_SECONDS = 0.3, 2.0
"""The least and the most time between key frames."""
OPENS_AT, CLOSES_AT = 0.3, 0.5
"""The next key frame is chosen while the share of the view that is new lies between these."""


@dataclass(frozen=True)
class Candidate:
    index: int
    seconds: float
    frame: av.VideoFrame
    grey: Pixels
    sharpness: float


class KeyFrameChooser:
    """Reads the clip once. Afterwards `steps[i]` is the motion that leads into frame i."""

    def __init__(self, clip: Clip, every: float | None = None) -> None:
        self.size = fitted(clip.size, 320, 320)
        self.steps: list[Step] = []
        self.seconds = 0.0
        self._clip = clip
        self._every = every
        self._view = np.array([0, 0, *self.size], np.float32)

    def __iter__(self) -> Iterator[Candidate]:
        return self._by_novelty() if self._every is None else self._by_interval(self._every)

    def _by_interval(self, every: float) -> Iterator[Candidate]:
        due = 0.0
        for candidate in self._candidates():
            if candidate.seconds >= due - 1e-4:
                yield candidate
                due = every and every * (int(candidate.seconds / every + 1e-4) + 1)

    def _by_novelty(self) -> Iterator[Candidate]:
        best: Candidate | None = None
        last_seconds: float | None = None
        # Where the last key frame and the best candidate now lie in the view.
        seen = best_seen = self._view
        for candidate in self._candidates():
            step = self.steps[-1]
            if step.cut:
                seen = best_seen = np.zeros(4, np.float32)
            seen, best_seen = moved(seen, step.camera), moved(best_seen, step.camera)
            if last_seconds is None:
                opened, closed = True, candidate.seconds >= SOONEST_SECONDS
            else:
                waited, novelty = candidate.seconds - last_seconds, 1 - iou(seen, self._view)
                due = novelty >= OPENS_AT or waited >= 0.6 * LATEST_SECONDS
                opened = due and waited >= SOONEST_SECONDS
                closed = (
                    novelty >= CLOSES_AT and waited >= 1.5 * SOONEST_SECONDS
                ) or waited >= LATEST_SECONDS
            if opened and (best is None or candidate.sharpness > best.sharpness):
                best, best_seen = candidate, self._view
            if best and closed:
                yield best
                last_seconds, seen, best = best.seconds, best_seen, None
        if best:
            yield best
        elif iou(seen, self._view) < 1 - OPENS_AT / 3:  # The clip's last new strip of plants.
            yield candidate

    def _candidates(self) -> Iterator[Candidate]:
        to_grey, before = Converter(self._clip, self.size, "gray"), None
        for index, frame in enumerate(self._clip.frames()):
            grey = np.asarray(to_grey(frame).to_ndarray(), np.uint8)
            self.steps.append(
                Step() if before is None else step_between(before, grey, self.steps[-1])
            )
            seconds = float((frame.pts or 0) * TICK)
            self.seconds = seconds + float(frame.duration * TICK)
            before = grey
            yield Candidate(index, seconds, frame, grey, sharpness(grey))
