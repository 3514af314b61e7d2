"""Fits the calibration to readings of photos that the reading model did not train on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from inference.labels import HEALTHY, NOT_RICE
from inference.models.classifier.calibration import Calibration, Logistic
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
_FEWEST_OF_A_KIND = 15
_THRESHOLDS = np.arange(0.8, 0.975, 0.005)


@dataclass(frozen=True)
class Trial:
    reading: Reading
    label: str
    origin: Origin


def calibrate(
    trials: Sequence[Trial],
    labels: Sequence[str],
    single_source: Sequence[str],
    most_refused: float = MOST_REFUSED,
) -> Calibration:
    rice = [trial for trial in trials if trial.label != NOT_RICE]
    true = np.array([trial.label for trial in rice])
    said = np.array([labels[trial.reading.likeliest] for trial in rice])
    origins = np.array([trial.origin for trial in rice])
    rightness = _fit(rice, said == true)
    chances = np.array([rightness.chance(trial.reading.predictors()) for trial in rice])
    unfamiliar = [trial for trial in rice if trial.origin == "out_of_domain"] or rice
    not_rice_logits = [trial.reading.not_rice_logit for trial in unfamiliar]

    def precise(threshold: float) -> bool:
        answered = chances >= threshold
        return all(_is_precise((said == true)[answered & (origins == x)], x) for x in RIGHT_ENOUGH)

    def safe(threshold: float) -> bool:
        missed = (said == HEALTHY) & (chances >= threshold)
        diseased = (missed[(origins == origin) & (true != HEALTHY)] for origin in set(origins))
        return all(x.sum() <= MOST_MISSED * len(x) for x in diseased)

    diagnosis_from = float(next(filter(precise, _THRESHOLDS), _THRESHOLDS[-1]))
    return Calibration(
        rightness=rightness,
        not_rice_from=max(0, float(np.quantile(not_rice_logits, 1 - most_refused))),
        diagnosis_from=diagnosis_from,
        healthy_from=max(diagnosis_from, float(next(filter(safe, _THRESHOLDS), _THRESHOLDS[-1]))),
        single_source=tuple(single_source),
    )


def strict_enough(chances: NDArray[np.float64], right: NDArray[np.bool_], lowest: float) -> float:
    """The threshold, from `lowest` up, above which reviewed cases are right often enough."""
    thresholds = np.linspace(lowest, _THRESHOLDS[-1], 40)
    precise = (x for x in thresholds if _is_precise(right[chances >= x], "reviewed"))
    return float(next(precise, thresholds[-1]))


def _is_precise(right: NDArray[np.bool_], origin: Origin) -> bool:
    return bool(right.sum() >= RIGHT_ENOUGH[origin] * len(right))


def _fit(trials: Sequence[Trial], outcomes: NDArray[np.bool_]) -> Logistic:
    if min(outcomes.sum(), (~outcomes).sum()) < _FEWEST_OF_A_KIND:
        # With hardly a mistake to learn from, the network's own odds are all there is.
        others = len(trials[0].reading.predictors()) - 1
        return Logistic(weights=(1, *[0] * others), bias=0)
    # Each origin weighs the same, unless it has only a few hundred photos.
    counts = Counter(trial.origin for trial in trials)
    weights = [min(3, len(trials) / len(counts) / counts[trial.origin]) for trial in trials]
    model = LogisticRegression(C=30, max_iter=1000)
    model.fit([trial.reading.predictors() for trial in trials], outcomes, weights)
    return Logistic(weights=tuple(model.coef_[0]), bias=model.intercept_[0])
