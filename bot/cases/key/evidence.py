"""What is known before the first question, and the prior that it gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from bot.content.chances import LEVELS
from bot.content.entries import STAGE
from bot.content.loader import content
from inference.labels import HEALTHY, NOT_RICE

Chances = NDArray[np.float64]
Answers = Mapping[str, str]
"""The option chosen for each question."""

FLOOR = (0.35, 0.01)
"""The share given regardless of the scores, at a confidence of 0 and of 1."""
KNOWN_FLOOR = 0.2
"""Of that, a label that the model has gets less than one that it lacks and could not score."""
LOOK_ALIKE = 0.08
"""Of a label's score, what each problem gets that looks like it and that the model lacks."""
UNWELL_FROM = 0.8
"""A photo this sure of `healthy`, yet not diagnosed, shows a plant that is off colour."""
CREATURE_TRUST = 0.8
"""An insect in the photo need not be what harms the crop."""


@dataclass(frozen=True)
class Evidence:
    scores: Mapping[str, float] = field(default_factory=dict)
    """The photo model's, for each of its labels. Empty if there is no photo."""
    confidence: float = 0.0
    """The chance that its likeliest label is right."""
    days_since_planting: int | None = None
    creature: tuple[str, float] | None = None
    """The group that the photo shows, and the confidence in it."""
    rejected: frozenset[str] = frozenset()
    """Labels that the farmer says are wrong."""
    diagnosed: bool = False
    """The model was sure enough to name its likeliest label."""

    @property
    def likeliest(self) -> str | None:
        return max(self.scores, key=self.scores.__getitem__, default=None)


def fits_stage(label: str, days_since_planting: int | None) -> bool:
    """Whether a crop of any variety can have this problem at this age."""
    problem, possible = (
        content().problems.get(label),
        content().possible_stages(days_since_planting),
    )
    return not problem or not possible or any(stage in problem.stages for stage in possible)


def labels_of(evidence: Evidence) -> list[str]:
    """The content's problems and the model's own, less those that the farmer rejected."""
    labels = dict.fromkeys((HEALTHY, *content().problems, *evidence.scores))
    return [label for label in labels if label != NOT_RICE and label not in evidence.rejected]


def prior(evidence: Evidence, labels: Sequence[str]) -> Chances:
    if evidence.creature:
        group, confidence = evidence.creature
        seen, floor = _from_creature(group, labels), np.ones(len(labels))
        doubt = 1 - CREATURE_TRUST * confidence
    else:
        confidence = 0.0 if evidence.likeliest in evidence.rejected else evidence.confidence
        seen = _from_scores(evidence, labels)
        floor = np.array([KNOWN_FLOOR if label in evidence.scores else 1.0 for label in labels])
        doubt = float(np.interp(confidence, (0, 1), FLOOR))
    floor /= floor.sum()
    if not seen.any():
        return floor
    return np.asarray((1 - doubt) * seen / seen.sum() + doubt * floor)


def fit_to_age(days_since_planting: int | None, labels: Sequence[str]) -> Chances:
    """How well each label fits the planting date. The usual stage counts double."""
    known, possible = content(), content().possible_stages(days_since_planting)
    if days_since_planting is None or not possible:
        return np.ones(len(labels))
    stages = [*possible, known.stage_at(days_since_planting)]
    rows = (known.table().get(label, known.table()[HEALTHY])[STAGE] for label in labels)
    return np.array([sum(row[stage] for stage in stages) for row in rows])


def _from_scores(evidence: Evidence, labels: Sequence[str]) -> Chances:
    scores, problems = evidence.scores, content().problems

    def score(label: str) -> float:
        if label in scores or label not in problems:
            return scores.get(label, 0.0)
        return LOOK_ALIKE * sum(scores.get(other, 0.0) for other in problems[label].looks_like)

    unwell = not evidence.diagnosed and scores.get(HEALTHY, 0) >= UNWELL_FROM
    return np.array([score(x) * (LOOK_ALIKE if unwell and x == HEALTHY else 1) for x in labels])


def _from_creature(group: str, labels: Sequence[str]) -> Chances:
    creature = content().creatures.get(group)
    levels = creature.points_to if creature else {}
    return np.array([LEVELS[levels[label]] if label in levels else 0.0 for label in labels])
