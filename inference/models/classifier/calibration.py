"""Turns a reading into chances that hold in fields the model has never seen."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from inference.labels import HEALTHY
from inference.models.classifier.network import Reading
from inference.result import Opinion, Verdict, ranked

SINGLE_SOURCE_ODDS = 1.5
"""A label learnt from one source may have been learnt from its camera, so it needs longer odds."""
_SHARPNESSES = np.geomspace(0.02, 20, 200)


class Logistic(BaseModel, frozen=True, extra="forbid"):
    weights: tuple[float, ...]
    bias: float

    def chance(self, predictors: Sequence[float]) -> float:
        return float(
            1 / (1 + np.exp(-np.clip(np.dot(self.weights, predictors) + self.bias, -30, 30)))
        )


class Calibration(BaseModel, frozen=True, extra="forbid"):
    rightness: Logistic
    """The chance that the likeliest rice label is the true one."""
    not_rice_from: float
    """Of the not-rice logit. Between 0 and this, a photo is taken for rice but not diagnosed."""
    diagnosis_from: float
    healthy_from: float
    single_source: tuple[str, ...]

    def needed(self, label: str) -> float:
        needed = self.healthy_from if label == HEALTHY else self.diagnosis_from
        odds = needed / (1 - needed) * (SINGLE_SOURCE_ODDS if label in self.single_source else 1)
        return odds / (1 + odds)

    def opinion(self, reading: Reading, labels: Sequence[str]) -> Opinion:
        chances = _tempered(reading.logits, self.rightness.chance(reading.predictors()))
        scores = ranked(dict(zip(labels, chances, strict=True)))
        label = next(iter(scores))
        sure = scores[label] >= self.needed(label) and reading.not_rice_logit < 0
        verdict: Verdict = "diagnosis" if sure else "unsure"
        verdict = "not_rice" if reading.not_rice_logit > self.not_rice_from else verdict
        return Opinion(verdict=verdict, label=label, confidence=scores[label], scores=scores)


def _tempered(logits: NDArray[np.float32], top: float) -> NDArray[np.float64]:
    """The softmax at the temperature that gives its first class this chance."""
    below_best = logits.astype(float) - logits.max()
    tops = 1 / np.exp(_SHARPNESSES[:, None] * below_best).sum(1)
    weights = np.exp(np.interp(top, tops, _SHARPNESSES) * below_best)
    return np.asarray(weights / weights.sum())
