"""Joins detections into lesions, each counted once, with a box on every frame that shows it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from inference.media.geometry import REPEAT, Floats, iou, nesting, overlap, share_inside
from inference.tracking.track_state import Footage, Indices, KeyFrame, TrackState

SAME_LESION = 0.15
"""The least overlap at which a detection can join a track."""
SLACK_PIXELS = 3
"""Boxes grow by this before they are compared, so that a tiny spot still overlaps its track."""
SHOWN_SHARE = 0.5
"""A lesion is boxed on a frame once this much of it is in view."""
DOUBT = 0.5
"""Key frames' worth of not having been seen, so that one glimpse counts for less than several."""


@dataclass(frozen=True)
class Track:
    label: int
    score: float
    boxes: dict[int, Floats]
    """By frame index, as shares of the frame's sides."""
    best_frame: int


def track_lesions(footage: Footage, threshold: float) -> list[Track]:
    matches, forward = _associate(footage)
    count = len(forward[-1][0])
    boxes, known = _smoothed(footage, matches, forward, count)
    scores = np.zeros((len(footage.keys), count, footage.keys[0].scores.shape[1]))
    for number, (tracks, rows) in enumerate(matches):
        scores[number, tracks] = footage.keys[number].scores[rows]

    # A key frame votes as far as it showed the lesion, and showed it sharply.
    sharpness = np.array([key.sharpness for key in footage.keys])[:, None] + 1e-6
    in_view = np.maximum(share_inside(boxes, footage.view) * known, 0.3 * scores.any(2))
    votes = in_view**2 * np.sqrt(sharpness / sharpness.max())
    doubt = DOUBT if len(footage.keys) > 1 else 0
    track_scores = (scores * votes[..., None]).sum(0) / (votes.sum(0)[:, None] + doubt + 1e-9)

    kept = _without_repeats(track_scores, boxes, in_view >= SHOWN_SHARE, threshold)
    paths = _on_every_frame(footage, boxes[:, kept], known[:, kept])
    best_keys = (scores.sum(2) * in_view**2 * sharpness).argmax(0)
    found = [
        Track(
            int(track_scores[track].argmax()),
            float(track_scores[track].max()),
            path,
            footage.keys[best_keys[track]].index,
        )
        for track, path in zip(kept, paths, strict=True)
        if path
    ]
    return sorted(found, key=lambda track: min(track.boxes))


def _associate(
    footage: Footage,
) -> tuple[list[tuple[Indices, Indices]], list[tuple[Floats, Floats]]]:
    """For each key frame: the tracks that were detected with their rows, and all boxes after it."""
    state = TrackState(footage, 0)
    totals = np.zeros((0, footage.keys[0].scores.shape[1]))
    matches: list[tuple[Indices, Indices]] = []
    states: list[tuple[Floats, Floats]] = []
    for number, key in enumerate(footage.keys):
        state.move_to(number)
        affinity = _affinity(state, totals, key, footage.view)
        tracks, rows = linear_sum_assignment(affinity, maximize=True)
        same = affinity[tracks, rows] > 0
        fresh = np.setdiff1d(np.arange(len(key.boxes)), rows[same])
        tracks = np.concatenate([tracks[same], state.add_tracks(len(fresh))])
        rows = np.concatenate([rows[same], fresh])
        totals = np.pad(totals, ((0, len(fresh)), (0, 0)))
        totals[tracks] += key.scores[rows]
        state.observe(tracks, rows)
        matches.append((tracks, rows))
        states.append((state.boxes.copy(), state.certainty.copy()))
    return matches, states


def _affinity(state: TrackState, totals: Floats, key: KeyFrame, view: Floats) -> Floats:
    """How well each track fits each detection. `totals` sums each track's class scores so far."""
    slack = SLACK_PIXELS * np.array([-1, -1, 1, 1])
    expected = (state.boxes.clip(0, np.tile(view[2:], 2)) + slack)[:, None]
    found = (key.boxes + slack)[None]
    fit = iou(expected, found)
    # A lesion first seen at the frame's border is only a part of what is seen next.
    partial = state.certainty.min(1) < 0.2 * state.certainty.max(1)
    fit = np.maximum(fit, 0.4 * share_inside(expected, found) * partial[:, None])
    fit *= ((state.certainty.max(1) > 0) & (overlap(state.boxes, view) > 0))[:, None]
    class_agreement = np.sqrt(_shares(totals)) @ np.sqrt(_shares(key.scores)).T
    fit = fit * (0.4 + 0.6 * class_agreement)
    # Weighted by score, so that confident tracks and detections are matched first.
    strength = np.sqrt(totals.sum(1).clip(max=1)[:, None] * key.scores.sum(1))
    return np.where(fit >= SAME_LESION, fit * strength, 0)


def _shares(scores: Floats) -> Floats:
    return np.asarray(scores / (scores.sum(1, keepdims=True) + 1e-9))


def _smoothed(
    footage: Footage,
    matches: list[tuple[Indices, Indices]],
    forward: list[tuple[Floats, Floats]],
    count: int,
) -> tuple[Floats, NDArray[np.bool_]]:
    """Each track's box on each key frame, from its detections both before and after it."""
    last = len(footage.keys) - 1
    state = TrackState(footage, last, count)
    boxes, known = np.zeros((last + 1, count, 4)), np.zeros((last + 1, count), bool)
    for number in range(last, -1, -1):
        state.move_to(number)
        earlier, certainty = (np.pad(x, ((0, count - len(x)), (0, 0))) for x in forward[number])
        total = certainty + state.certainty
        known[number] = total.min(1) > 0
        boxes[number] = (earlier * certainty + state.boxes * state.certainty) / np.maximum(
            total, 1e-12
        )
        state.observe(*matches[number])
    return boxes, known


def _without_repeats(
    track_scores: Floats, boxes: Floats, shown: NDArray[np.bool_], threshold: float
) -> list[int]:
    """Non-maximum suppression of tracks, by their overlap on the key frames that show both."""
    kept: list[int] = []
    scores, labels = track_scores.max(1), track_scores.argmax(1)
    for track in np.argsort(-scores)[: int((scores >= threshold).sum())]:
        together = shown[:, kept] & shown[:, [track]]
        mine, theirs = boxes[:, [track]], boxes[:, kept]
        sameness = np.where(labels[kept] == labels[track], nesting(mine, theirs), iou(mine, theirs))
        if not ((sameness * together).sum(0) > REPEAT * np.maximum(together.sum(0), 1)).any():
            kept.append(int(track))
    return kept


def _on_every_frame(
    footage: Footage, boxes: Floats, known: NDArray[np.bool_]
) -> list[dict[int, Floats]]:
    """Carry boxes both ways from the key frames, and cross-fade, so that none jumps."""
    paths: list[dict[int, Floats]] = [{} for _ in range(boxes.shape[1])]
    edges = [-1, *(key.index for key in footage.keys), len(footage.steps)]
    scale = np.tile(footage.size, 2)
    for after, (start, end) in enumerate(pairwise(edges)):
        frames = range(max(start, 0), end)
        blend = np.zeros((len(frames), len(paths), 4))
        weight = np.zeros((len(frames), len(paths)))
        for key, backwards in ((after - 1, False), (after, True)):
            if not 0 <= key < len(footage.keys):
                continue
            carried = boxes[key]
            for frame in reversed(frames) if backwards else frames:
                if backwards or frame > start:
                    step = footage.steps[frame + backwards]
                    if step.cut:
                        break
                    carried = step.carry(carried, backwards)
                nearness = known[key] * (frame - start if backwards else end - frame)
                blend[frame - frames.start] += carried * nearness[:, None]
                weight[frame - frames.start] += nearness
        blend /= np.maximum(weight, 1e-9)[..., None]
        shown = (weight > 0) & (share_inside(blend, footage.view) >= SHOWN_SHARE)
        for offset, track in zip(*shown.nonzero(), strict=True):
            paths[track][frames[offset]] = (blend[offset, track] / scale).clip(0, 1)
    return paths
