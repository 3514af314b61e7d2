"""Sorts unreviewed photos into groups that probably share a label, a screenful at a time.

At first the groups are tight knots of photos that are unlike any reviewed one, so that every kind
is met early. Then they are the photos whose label the reviews so far make surest. The labels come
from kernel ridge regression on the signatures, which corrects the model's own scores.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
SCREENFUL = 24
FEWEST_EXAMPLES = 40
"""With fewer reviewed photos than this, groups go by looks alone."""
KNOT = 5
REACH = 0.7
"""How slowly a reviewed photo's say fades as another looks less like it."""
RIDGE = 0.1
MODEL_SAY = 0.5
"""In a new region the model is right about half the time."""


@dataclass(frozen=True)
class Photo:
    case_id: int
    signature: Sequence[int]
    scores: Mapping[str, float]
    label: str | None = None
    """An expert's."""
    ruled_out: Sequence[str] = ()


@dataclass(frozen=True)
class Group:
    labels: list[str]
    """Likeliest first."""
    case_ids: list[int]


def next_groups(waiting: Sequence[Photo], reviewed: Sequence[Photo]) -> list[Group]:
    if not waiting:
        return []
    photos, count = [*waiting, *reviewed], len(waiting)
    likeness = _likeness(photos)
    labels = sorted({x for photo in photos for x in (*photo.scores, photo.label) if x})
    scores = _scores(photos, count, labels, likeness)
    explores = len(reviewed) < FEWEST_EXAMPLES and count > SCREENFUL
    groups = _knots(likeness, count) if explores else _surest(scores)
    return [
        Group(
            [labels[x] for x in np.argsort(-scores[members].mean(0), kind="stable")],
            [waiting[x].case_id for x in members],
        )
        for members in groups
    ]


def _likeness(photos: Sequence[Photo]) -> Matrix:
    signatures = np.array([photo.signature for photo in photos], float)
    signatures /= np.linalg.norm(signatures, axis=1, keepdims=True).clip(min=1)
    return np.asarray(np.exp((signatures @ signatures.T - 1) / REACH))


def _scores(photos: Sequence[Photo], count: int, labels: list[str], likeness: Matrix) -> Matrix:
    """For each of the first `count` photos and each label. The rest are the reviewed ones."""
    prior = MODEL_SAY * np.array([[x.scores.get(label, 0) for label in labels] for x in photos])
    truth = np.array([[x.label == label for label in labels] for x in photos])
    known = likeness[count:, count:] + RIDGE * np.eye(len(photos) - count)
    corrections = np.linalg.solve(known, (truth - prior)[count:])
    scores = prior[:count] + likeness[:count, count:] @ corrections
    ruled_out = [[label in x.ruled_out for label in labels] for x in photos[:count]]
    return np.where(ruled_out, -1.0, scores)


def _surest(scores: Matrix) -> list[list[int]]:
    ranked = np.sort(np.pad(scores, ((0, 0), (1, 0)), constant_values=-1), 1)
    groups: dict[int, list[int]] = {}
    for photo in np.argsort(ranked[:, -2] - ranked[:, -1], kind="stable")[:SCREENFUL].tolist():
        groups.setdefault(int(scores[photo].argmax()), []).append(photo)
    return sorted(groups.values(), key=len, reverse=True)


def _knots(likeness: Matrix, count: int) -> list[list[int]]:
    """Each is around the photo that is most like its neighbours and least like any yet met."""
    left, knots = np.arange(count), list[list[int]]()
    met = likeness[:count, count:].max(1, initial=0)
    while len(left) >= KNOT and len(knots) * KNOT < SCREENFUL:
        near = likeness[np.ix_(left, left)]
        centre = (np.sort(near, 1)[:, -KNOT:-1].mean(1) - met[left]).argmax()
        knot = left[np.argsort(-near[centre], kind="stable")[:KNOT]]
        knots.append(knot.tolist())
        left, met = np.setdiff1d(left, knot), np.maximum(met, likeness[:count, knot].max(1))
    return knots
