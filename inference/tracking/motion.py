"""How the camera and the leaves move from one small grey frame to the next."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from inference.media.geometry import Floats, moved
from inference.tokens import Pixels

STILL = np.eye(2, 3, dtype=np.float32)
_NOTHING = np.empty((0, 2), np.float32)
_MOST_SWAY = 4.0
_FEWEST_POINTS = 8


@dataclass(frozen=True)
class Step:
    camera: Floats = field(default_factory=lambda: STILL)
    """A 2 by 3 similarity."""
    points: Floats = field(default_factory=lambda: _NOTHING)
    sway: Floats = field(default_factory=lambda: _NOTHING)
    """How far each point moved, less the camera's motion: the leaves' own movement."""
    cut: bool = False
    """The two frames could not be related, so no box may be carried across."""

    def carry(self, boxes: Floats, backwards: bool = False) -> Floats:
        """Each box follows the camera, and then the points inside it."""
        if backwards:
            boxes = moved(boxes, cv2.invertAffineTransform(self.camera))
        x, y = self.points.T
        left, top, right, bottom = boxes.T[..., None]
        inside = (x > left - 2) & (x < right + 2) & (y > top - 2) & (y < bottom + 2)
        sway = np.tile(inside @ self.sway / (inside.sum(1, keepdims=True) + 1), 2)
        return np.asarray(boxes - sway if backwards else moved(boxes, self.camera) + sway)


def step_between(before: Pixels, after: Pixels, last: Step) -> Step:
    half = cv2.pyrDown(before)  # Corners are found here at a quarter of the cost.
    corners = cv2.goodFeaturesToTrack(half, 100, 0.01, 5)
    if corners is not None and len(corners) >= _FEWEST_POINTS:
        points = 2 * corners[:, 0]
        guess = cv2.transform(points[:, None], last.camera)[:, 0]
        reached, found, _ = cv2.calcOpticalFlowPyrLK(
            before, after, points, guess, winSize=(15, 15), flags=cv2.OPTFLOW_USE_INITIAL_FLOW
        )
        points, reached = points[found[:, 0] > 0], reached[found[:, 0] > 0]
        if (camera := _ransac_motion(points, reached, 2.0, len(corners) // 5)) is not None:
            sway = reached - points @ camera[:, :2].T - camera[:, 2]
            plausible = np.abs(sway).max(1) < _MOST_SWAY
            return Step(camera, points[plausible], sway[plausible].astype(np.float32))
    changed = cv2.absdiff(half, cv2.pyrDown(after)).mean() > 12
    return Step(cut=bool(changed))


@dataclass(frozen=True)
class Landmarks:
    """ORB features, by which a view is recognised when the camera comes back to it."""

    points: Floats
    descriptors: cv2.typing.MatLike | None

    @classmethod
    def of(cls, grey: Pixels) -> "Landmarks":
        orb = cv2.ORB.create(400, nlevels=4, edgeThreshold=16, patchSize=21, fastThreshold=6)
        points, descriptors = orb.detectAndCompute(grey, None)
        return cls(np.array([point.pt for point in points], np.float32), descriptors)

    def motion_to(self, other: "Landmarks") -> Floats | None:
        if self.descriptors is None or other.descriptors is None:
            return None
        pairs = cv2.BFMatcher(cv2.NORM_HAMMING, True).match(self.descriptors, other.descriptors)
        here = self.points[[pair.queryIdx for pair in pairs]]
        there = other.points[[pair.trainIdx for pair in pairs]]
        return _ransac_motion(here, there, 3.0, 14)


def sharpness(grey: Pixels) -> float:
    return float(cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_16S))[1][0, 0])


def _ransac_motion(start: Floats, end: Floats, tolerance: float, fewest: int) -> Floats | None:
    fewest = max(fewest, _FEWEST_POINTS)
    if len(start) < fewest:
        return None
    motion, agree = cv2.estimateAffinePartial2D(start, end, ransacReprojThreshold=tolerance)
    if motion is None or agree.sum() < fewest or not 0.5 < np.hypot(*motion[0, :2]) < 2:
        return None
    return np.asarray(motion, np.float32)
