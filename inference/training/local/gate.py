"""Decides whether a candidate model may replace the live one."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from inference.models.registry import Role

Reason = Literal[
    "promoted", "too_few", "no_reference", "no_gain", "inconsistent", "class_worse", "forgets"
]
FEWEST_NEW = 20
FEWEST_GROUPS = 5
CHANCE = 0.02
"""A gain counts if luck alone would give it less often than this."""
LEAST_ACCURACY = 0.45
MOST_FORGOTTEN = 0.015
CLEARLY_WORSE = 0.2


@dataclass(frozen=True)
class Decision:
    reason: Reason
    cases: int = 0
    before: float = 0
    after: float = 0
    label: str = ""
    """The class that got worse."""
    version: str = ""


DECISIONS = TypeAdapter(dict[Role, Decision])


@dataclass(frozen=True)
class Comparison:
    """The live model and the candidate on photos that neither trained on."""

    labels: NDArray[np.str_]
    live_right: NDArray[np.bool_]
    candidate_right: NDArray[np.bool_]
    weights: NDArray[np.float64]
    groups: NDArray[Any]

    def accuracies(self) -> tuple[float, float]:
        rights = (self.live_right, self.candidate_right)
        before, after = (float(np.average(x, weights=self.weights)) for x in rights)
        return before, after

    def forgets(self) -> bool:
        before, after = self.accuracies()
        return before - after > MOST_FORGOTTEN

    def luck(self, among: NDArray[np.bool_] | None = None, loss: bool = False) -> float:
        """How often flipping whole groups at random gives as large a gain, or as large a loss."""
        change = (self.candidate_right.astype(int) - self.live_right) * self.weights
        by_group = np.bincount(self.groups, change * (1 if among is None else among))
        by_group = by_group[by_group != 0] * (-1 if loss else 1)
        flips = np.random.default_rng(0).choice((-1, 1), (4000, len(by_group)))
        return float((flips @ by_group >= by_group.sum() - 1e-9).mean())

    def worse_class(self) -> str | None:
        for label in np.unique(self.labels[self.weights > 0]).tolist():
            its = self.labels == label
            drop = np.average(
                self.live_right[its].astype(int) - self.candidate_right[its],
                weights=self.weights[its],
            )
            if drop >= CLEARLY_WORSE and self.luck(its, loss=True) < CHANCE:
                return str(label)
        return None


def decide(local: Comparison, reviewed: NDArray[np.bool_], reference: Comparison) -> Decision:
    """`reference` compares the candidate with the base model, so that losses cannot add up."""
    before, after = local.accuracies()
    worse = local.worse_class() or reference.worse_class()
    commonest = (
        max(local.weights[local.labels == x].sum() for x in set(local.labels)) / local.weights.sum()
    )
    reason: Reason = "promoted"
    if local.luck() >= CHANCE or local.luck(reviewed, loss=True) < 0.2:
        reason = "no_gain"
    elif after < LEAST_ACCURACY or after < commonest + 0.05:
        # Learning only which labels people like to tap would look like a gain too.
        reason = "inconsistent"
    elif reference.forgets():
        reason = "forgets"
    elif worse:
        reason = "class_worse"
    return Decision(reason, len(local.labels), before, after, worse or "")
