"""What the large model makes of a photo, and how that is weighed with the classifier's reading."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax, logsumexp, softmax

from inference.models.classifier.network import Reading
from inference.result import Creature, CreatureGroup

GROUPS: tuple[CreatureGroup, ...] = get_args(CreatureGroup)
SUBJECTS = (*GROUPS, "rice", "other_plant", "other")
CREATURE_FROM = 0.7
"""The chance, summed over the groups, from which a creature is taken for the subject."""
HEAD_WEIGHT, PROMPT_WEIGHT = 0.3, 0.5
"""Of the large model's two kinds of logits, where the classifier's own weigh 1."""
FAMILIAR = (0.5, 0.8)
"""Those weights fade between these familiarities, as the classifier is best at what it knows."""
NOT_RICE_WEIGHTS = (0.4, 0.4, 0.5, 1.0)
"""Of the classifier, the heads and the words; then a bias, as doubtful rice is not diagnosed."""


@dataclass(frozen=True)
class LargeReading:
    head_logits: NDArray[np.float32]
    """By the trained heads: each rice label, then not rice."""
    prompt_logits: NDArray[np.float32]
    """By each rice label's description in words."""
    subject_logits: NDArray[np.float32]
    """For each of SUBJECTS, by words too."""

    @property
    def creature(self) -> Creature | None:
        chances = softmax(self.subject_logits)[: len(GROUPS)]
        if chances.sum() < CREATURE_FROM:
            return None
        return Creature(group=GROUPS[chances.argmax()], confidence=round(float(chances.max()), 4))

    @property
    def not_rice_logits(self) -> tuple[float, float]:
        """By the heads, and by words."""
        heads, words = self.head_logits, self.subject_logits
        return float(heads[-1] - logsumexp(heads[:-1])), float(logsumexp(words[-2:]) - words[-3])


@dataclass(frozen=True)
class CombinedReading(Reading):
    agreement: float
    """The log of the chance that the large model alone gives to the likeliest label."""

    def predictors(self) -> list[float]:
        return [*super().predictors(), self.agreement]


def combined(small: Reading, large: LargeReading, shared: Sequence[int]) -> CombinedReading:
    """`shared` numbers the large model's labels among the classifier's.

    Labels that only the classifier has, such as those learnt locally, keep their chances.
    """
    theirs = HEAD_WEIGHT * large.head_logits[:-1] + PROMPT_WEIGHT * large.prompt_logits
    ours, logits = small.logits[shared], small.logits.copy()
    weight = np.interp(small.familiarity, FAMILIAR, (1, 0))
    logits[shared] = log_softmax(ours + weight * theirs) + logsumexp(ours)
    agreements = np.full(len(logits), -np.log(len(shared)))
    agreements[shared] = log_softmax(theirs)
    return CombinedReading(
        logits,
        float(np.dot(NOT_RICE_WEIGHTS, (small.not_rice_logit, *large.not_rice_logits, 1))),
        small.familiarity,
        small.label_familiarity,
        float(agreements[logits.argmax()]),
    )
