"""Fits the calibration to readings of photos that the reading model did not train on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from inference.labels import HEALTHY, NOT_RICE
from inference.models.classifier.calibration import Calibration, Logistic, rightness_clues
from inference.models.classifier.network import Reading

Origin = Literal["in_domain", "out_of_domain", "reviewed", "tapped"]
"""A source that the model trained on, one that was left out, or this deployment's own cases."""
RIGHT_ENOUGH: dict[Origin, float] = {"in_domain": 0.95, "reviewed": 0.87}
"""The share of diagnoses that must be right. Left-out sources get no such floor, as one unseen
look-alike would silence the model. They lower the confidence in unfamiliar photos instead, as do
farmers' taps, which are too often wrong to measure a floor by."""
MOST_MISSED = 0.01
"""The share of diseased photos that may be diagnosed as healthy."""
MOST_REFUSED = 0.0125
"""The share of a left-out source's rice that may be called not rice."""
_THRESHOLDS = np.arange(0.8, 0.975, 0.005)


@dataclass(frozen=True)
class Trial:
    reading: Reading
    label: str
    origin: Origin


def calibrate(
    trials: Sequence[Trial], labels: Sequence[str], single_source: Sequence[str]
) -> Calibration:
    rice = [trial for trial in trials if trial.label != NOT_RICE]
    true = np.array([trial.label for trial in rice])
    said = np.array([labels[trial.reading.likeliest] for trial in rice])
    origins = np.array([trial.origin for trial in rice])
    rightness = _fit(rice, said == true)
    chances = np.array([rightness.chance(rightness_clues(trial.reading)) for trial in rice])
    strangers = [trial for trial in rice if trial.origin == "out_of_domain"] or rice
    strangest = [trial.reading.not_rice_logit for trial in strangers]

    def precise(threshold: float) -> bool:
        answered = {
            origin: (said == true)[(origins == origin) & (chances >= threshold)]
            for origin in RIGHT_ENOUGH
        }
        return all(x.sum() >= RIGHT_ENOUGH[origin] * len(x) for origin, x in answered.items())

    def safe(threshold: float) -> bool:
        missed = (said == HEALTHY) & (chances >= threshold)
        diseased = (missed[(origins == origin) & (true != HEALTHY)] for origin in set(origins))
        return all(x.sum() <= MOST_MISSED * len(x) for x in diseased)

    diagnosis_from = float(next(filter(precise, _THRESHOLDS), _THRESHOLDS[-1]))
    return Calibration(
        rightness=rightness,
        not_rice_from=max(0, float(np.quantile(strangest, 1 - MOST_REFUSED))),
        diagnosis_from=diagnosis_from,
        healthy_from=max(diagnosis_from, float(next(filter(safe, _THRESHOLDS), _THRESHOLDS[-1]))),
        single_source=tuple(single_source),
    )


# With hardly a mistake to learn from, the network's own scores are all there is.
_SOFTMAX_AS_IT_IS = Logistic(weights=(1, 0, 0, 0), bias=0)
_FEWEST_OF_A_KIND = 15


def _fit(trials: Sequence[Trial], outcomes: NDArray[np.bool_]) -> Logistic:
    if min(outcomes.sum(), (~outcomes).sum()) < _FEWEST_OF_A_KIND:
        return _SOFTMAX_AS_IT_IS
    # Each origin weighs the same, unless it has only a few hundred photos.
    counts = Counter(trial.origin for trial in trials)
    weights = [min(3, len(trials) / len(counts) / counts[trial.origin]) for trial in trials]
    model = LogisticRegression(C=30, max_iter=1000)
    model.fit([rightness_clues(trial.reading) for trial in trials], outcomes, weights)
    return Logistic(weights=tuple(model.coef_[0]), bias=model.intercept_[0])
