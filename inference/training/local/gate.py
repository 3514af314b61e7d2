"""Decides whether a candidate model may replace the live one."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.models.promotion import Decision, Reason

FEWEST_GROUPS = 5
"""A comparison needs this many independent groups of cases."""
SIGNIFICANCE = 0.02
"""A change counts if its p-value is below this."""
REVIEWED_SIGNIFICANCE = 0.2
"""A loss on reviewed cases counts much sooner, since their labels are the surest."""
LEAST_ACCURACY = 0.45
MOST_FORGOTTEN = 0.015
"""How much the score on the reference set may fall."""
CLEARLY_WORSE = 0.2
"""No class's score may fall by this much."""


@dataclass(frozen=True)
class Evidence:
    """What the gate decides on. A score is accuracy for a classifier, and AP50 for a detector."""

    cases: int
    before: float
    after: float
    """The live model's score on local cases that neither trained on, and the candidate's."""
    p_value: float
    """Of that gain."""
    forgotten: float
    """The fall on the reference set. It is from the base model, so that falls cannot add up."""
    worse_class: str | None
    worse_on_reviewed: bool = False
    beats_guessing: bool = True

    def decision(self) -> Decision:
        reason: Reason = "promoted"
        if self.p_value >= SIGNIFICANCE or self.worse_on_reviewed:
            reason = "no_gain"
        elif not self.beats_guessing:
            reason = "inconsistent"
        elif self.forgotten > MOST_FORGOTTEN:
            reason = "forgets"
        elif self.worse_class:
            reason = "class_worse"
        return Decision(reason, self.cases, self.before, self.after, self.worse_class or "")


@dataclass(frozen=True)
class Comparison:
    """The live classifier and the candidate, on photos that neither trained on."""

    labels: NDArray[np.str_]
    live_right: NDArray[np.bool_]
    candidate_right: NDArray[np.bool_]
    weights: NDArray[np.float64]
    groups: NDArray[Any]

    def accuracies(self) -> tuple[float, float]:
        rights = (self.live_right, self.candidate_right)
        before, after = (float(np.average(x, weights=self.weights)) for x in rights)
        return before, after

    def fall(self) -> float:
        before, after = self.accuracies()
        return before - after

    def forgets(self) -> bool:
        return self.fall() > MOST_FORGOTTEN

    def p_value(self, among: NDArray[np.bool_] | None = None, of_loss: bool = False) -> float:
        """Of the gain, or of the loss, by a permutation test that flips whole groups' signs."""
        change = (self.candidate_right.astype(int) - self.live_right) * self.weights
        by_group = np.bincount(self.groups, change * (1 if among is None else among))
        by_group = by_group[by_group != 0] * (-1 if of_loss else 1)
        flips = np.random.default_rng(0).choice((-1, 1), (4000, len(by_group)))
        return float((flips @ by_group >= by_group.sum() - 1e-9).mean())

    def worse_class(self) -> str | None:
        for label in np.unique(self.labels[self.weights > 0]).tolist():
            its = self.labels == label
            fall = replace(self, weights=self.weights * its).fall()
            if fall >= CLEARLY_WORSE and self.p_value(its, of_loss=True) < SIGNIFICANCE:
                return str(label)
        return None

    def commonest_share(self) -> float:
        """The accuracy of always guessing the commonest label."""
        shares = (np.average(self.labels == x, weights=self.weights) for x in set(self.labels))
        return float(max(shares))


def decide(local: Comparison, reviewed: NDArray[np.bool_], reference: Comparison) -> Decision:
    """The gate for a classifier. `reference` compares the candidate with the base model."""
    before, after = local.accuracies()
    return Evidence(
        cases=len(local.labels),
        before=before,
        after=after,
        p_value=local.p_value(),
        forgotten=reference.fall(),
        worse_class=local.worse_class() or reference.worse_class(),
        worse_on_reviewed=local.p_value(reviewed, of_loss=True) < REVIEWED_SIGNIFICANCE,
        # Learning only which label people tap most would also look like a gain.
        beats_guessing=after >= max(LEAST_ACCURACY, local.commonest_share() + 0.05),
    ).decision()
