"""Video precision and recall, in which each physical lesion counts once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from inference.media.geometry import iou, share_inside
from inference.result import Lesion

MATCHING_IOU = 0.3
# A box closely encloses a group if it holds this much of each, and their hull has this IoU with it.
ENCLOSED, CLOSELY = 0.8, 0.5
NOTHING = "nothing"


@dataclass
class Score:
    right: Counter[str] = field(default_factory=Counter)
    reported: Counter[str] = field(default_factory=Counter)
    found: Counter[str] = field(default_factory=Counter)
    true: Counter[str] = field(default_factory=Counter)
    confusion: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By true label, then reported label."""

    def __add__(self, other: "Score") -> "Score":
        return Score(**{name: part + getattr(other, name) for name, part in vars(self).items()})

    def figures(self, label: str | None = None) -> dict[str, float]:
        right, reported, found, true = (
            part[label] if label else part.total()
            for part in (self.right, self.reported, self.found, self.true)
        )
        precision, recall = right / max(reported, 1), found / max(true, 1)
        f1 = 2 * precision * recall / (precision + recall or 1)
        return {
            "precision": precision,
            "recall": recall,
            "f1": f1,
            "true": true,
            "reported": reported,
        }


def score_clip(reported: Sequence[Lesion], truth: Sequence[Lesion]) -> Score:
    score = Score(reported=Counter(x.label for x in reported), true=Counter(x.label for x in truth))
    unfound, wrong = {lesion.id: lesion for lesion in truth}, []
    for lesion in sorted(reported, key=lambda x: -x.score):
        kin = [x for x in unfound.values() if x.label == lesion.label]
        matched = _best_match(lesion, kin) or _enclosed_group(lesion, kin)
        if not matched:
            wrong.append(lesion)
        score.right[lesion.label] += bool(matched)
        for true in matched:
            del unfound[true.id]
            score.found[true.label] += 1
            score.confusion[true.label, lesion.label] += 1
    for lesion in wrong:
        mistaken = _best_match(lesion, list(unfound.values()))
        true_label = unfound.pop(mistaken[0].id).label if mistaken else NOTHING
        score.confusion[true_label, lesion.label] += 1
    score.confusion.update((missed.label, NOTHING) for missed in unfound.values())
    return score


def video_figures(scores: Sequence[Score]) -> dict[str, Any]:
    total = sum(scores, Score())
    labels = sorted(total.true + total.reported)
    each = [score.figures() for score in scores if score.true]
    axis = [*labels, NOTHING]
    return {
        "count": len(scores),
        "total": total.figures(),
        "mean_over_clips": {
            x: float(np.mean([y[x] for y in each] or [0])) for x in ("precision", "recall", "f1")
        },
        "by_class": {label: total.figures(label) for label in labels},
        "confusion": {
            "labels": axis,
            "counts": [[total.confusion[a, b] for b in axis] for a in axis],
        },
    }


def _best_match(lesion: Lesion, truth: Sequence[Lesion]) -> list[Lesion]:
    def agreement(true: Lesion) -> float:
        shared = lesion.boxes.keys() & true.boxes.keys()
        ours, theirs = (
            np.array([x.boxes[i] for i in shared], float).reshape(-1, 4) for x in (lesion, true)
        )
        return int((iou(ours, theirs) >= MATCHING_IOU).sum()) / max(
            len(lesion.boxes), len(true.boxes)
        )

    best = max(truth, key=agreement, default=None)
    return [best] if best and agreement(best) >= 0.5 else []


def _enclosed_group(lesion: Lesion, truth: Sequence[Lesion]) -> list[Lesion]:
    frames_enclosed: Counter[int] = Counter()
    for index, corners in lesion.boxes.items():
        present = [true for true in truth if index in true.boxes]
        if len(present) < 2:
            continue
        box, boxes = np.array(corners, float), np.array([x.boxes[index] for x in present], float)
        inside = share_inside(boxes, box) >= ENCLOSED
        if inside.sum() >= 2:
            hull = np.concatenate([boxes[inside, :2].min(0), boxes[inside, 2:].max(0)])
            if iou(hull, box) >= CLOSELY:
                frames_enclosed.update(present[number].id for number in np.flatnonzero(inside))
    return [x for x in truth if frames_enclosed[x.id] >= max(len(lesion.boxes), len(x.boxes)) / 2]
