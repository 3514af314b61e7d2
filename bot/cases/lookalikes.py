"""Sorts unreviewed photos into groups that probably share a label, a screenful at a time.

Some groups are tight clusters of photos unlike any reviewed one, so that every kind is met early.
The others hold the photos whose label the reviews so far make surest. The labels come from kernel
ridge regression on the signatures, which corrects the model's own scores.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
SCREENFUL, CLUSTER = 25, 5
FEWEST_EXAMPLES = 40
"""With fewer reviewed photos than this, every group is a cluster."""
LATER_CLUSTERS = 2
REACH = 0.7
"""How slowly a reviewed photo's say fades as another looks less like it."""
RIDGE = 0.1
MODEL_SAY = 0.35
"""In a new region the model is right less than half the time."""
LOCAL_SAY = 0.15
"""Added for a label that an expert has given here."""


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
    photos: dict[int, list[str]]
    """Each case's id, with the order of labels for it alone."""


def next_groups(waiting: Sequence[Photo], reviewed: Sequence[Photo]) -> list[Group]:
    if not waiting:
        return []
    photos, count = [*waiting, *reviewed], len(waiting)
    likeness = _likeness(photos)
    labels = sorted({x for photo in photos for x in (*photo.scores, photo.label) if x})
    scores = _scores(photos, count, labels, likeness)
    unfamiliar = SCREENFUL // CLUSTER if len(reviewed) < FEWEST_EXAMPLES else LATER_CLUSTERS
    clusters = _clusters(likeness, count, unfamiliar if count > SCREENFUL else 0)
    others = [x for x in range(count) if not any(x in cluster for cluster in clusters)]
    surest = _surest(scores, others, SCREENFUL - CLUSTER * len(clusters))

    def ranked(rows: list[int]) -> list[str]:
        return [labels[x] for x in np.argsort(-scores[rows].mean(0), kind="stable")]

    return [
        Group(ranked(rows), {waiting[row].case_id: ranked([row]) for row in rows})
        for rows in (*surest, *clusters)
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
    scores = prior[:count] + likeness[:count, count:] @ corrections + LOCAL_SAY * truth.any(0)
    ruled_out = [[label in x.ruled_out for label in labels] for x in photos[:count]]
    return np.where(ruled_out, -1.0, scores)


def _surest(scores: Matrix, rows: list[int], most: int) -> list[list[int]]:
    """The photos whose likeliest label leads the next by most, by that label."""
    ranked = np.sort(np.pad(scores, ((0, 0), (1, 0)), constant_values=-1), 1)
    groups: dict[int, list[int]] = {}
    for row in sorted(rows, key=lambda x: ranked[x, -2] - ranked[x, -1])[:most]:
        groups.setdefault(int(scores[row].argmax()), []).append(row)
    return sorted(groups.values(), key=len, reverse=True)


def _clusters(likeness: Matrix, count: int, wanted: int) -> list[list[int]]:
    """Each is around the photo that is most like its neighbours and least like any yet met."""
    left, clusters = np.arange(count), []
    met = likeness[:count, count:].max(1, initial=0)
    for _ in range(wanted):
        near = likeness[np.ix_(left, left)]
        centre = (np.sort(near, 1)[:, -CLUSTER:-1].mean(1) - met[left]).argmax()
        rows = left[np.argsort(-near[centre], kind="stable")[:CLUSTER]]
        clusters.append(rows.tolist())
        left, met = np.setdiff1d(left, rows), np.maximum(met, likeness[:count, rows].max(1))
    return clusters
