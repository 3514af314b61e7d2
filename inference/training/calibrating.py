"""Fits the calibration to readings of photos that the reading model did not train on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from inference.labels import HEALTHY, NOT_RICE
from inference.photo.calibration import Calibration, Logistic, rice_clues, rightness_clues
from inference.photo.network import Reading

RIGHT_AT_HOME, RIGHT_ABROAD = 0.955, 0.87
"""The share of diagnoses that must be right, on known sources and on left-out ones."""
MOST_MISSED = 0.01
"""The share of diseased photos that may be diagnosed as healthy."""
MOST_REFUSED, MOST_DOUBTED = 0.02, 0.05
"""The shares of a left-out source's rice that may be called not rice, and denied a diagnosis."""
_THRESHOLDS = np.arange(0.7, 0.975, 0.005)


@dataclass(frozen=True)
class Trial:
    reading: Reading
    said: str
    label: str
    abroad: bool
    """The model had seen nothing from this photo's source."""


def calibrate(trials: Sequence[Trial], single_source: Sequence[str]) -> Calibration:
    rice = [trial for trial in trials if trial.label != NOT_RICE]
    right = np.array([trial.said == trial.label for trial in rice])
    abroad = np.array([trial.abroad for trial in rice])
    rightness = _fit([rightness_clues(x.reading) for x in rice], right, abroad, _SOFTMAX_AS_IT_IS)
    gate = _fit(
        [rice_clues(trial.reading) for trial in trials],
        np.array([trial.label != NOT_RICE for trial in trials]),
        np.array([trial.abroad for trial in trials]),
        _HEAD_AS_IT_IS,
    )
    chances = np.array([rightness.chance(rightness_clues(trial.reading)) for trial in rice])
    strangest = [gate.chance(rice_clues(x.reading)) for x in rice if x.abroad or not abroad.any()]
    diseased = np.array([trial.label != HEALTHY for trial in rice])
    missed = diseased & np.array([trial.said == HEALTHY for trial in rice])

    def precise(threshold: float) -> bool:
        answered = chances >= threshold
        return all(
            right[answered & where].sum() >= floor * (answered & where).sum()
            for where, floor in ((~abroad, RIGHT_AT_HOME), (abroad, RIGHT_ABROAD))
        )

    def safe(threshold: float) -> bool:
        return all(
            (missed & where & (chances >= threshold)).sum()
            <= MOST_MISSED * (diseased & where).sum()
            for where in (abroad, ~abroad)
        )

    diagnosis_from = float(next(filter(precise, _THRESHOLDS), _THRESHOLDS[-1]))
    return Calibration(
        rightness=rightness,
        rice=gate,
        not_rice_below=min(0.5, float(np.quantile(strangest, MOST_REFUSED))),
        doubtful_rice_below=min(0.9, float(np.quantile(strangest, MOST_DOUBTED))),
        diagnosis_from=diagnosis_from,
        healthy_from=max(diagnosis_from, float(next(filter(safe, _THRESHOLDS), _THRESHOLDS[-1]))),
        single_source=tuple(single_source),
    )


# With hardly a mistake to learn from, the network's own scores are all there is.
_SOFTMAX_AS_IT_IS = Logistic(weights=(1, 0, 0, 0), bias=0)
_HEAD_AS_IT_IS = Logistic(weights=(-1, 0, 0), bias=0)
_FEWEST_OF_A_KIND = 15


def _fit(
    clues: list[list[float]],
    outcomes: NDArray[np.bool_],
    abroad: NDArray[np.bool_],
    default: Logistic,
) -> Logistic:
    if min(outcomes.sum(), (~outcomes).sum()) < _FEWEST_OF_A_KIND:
        return default
    # Known and left-out sources weigh the same, however many photos each has.
    weights = len(abroad) / 2 / np.bincount(abroad)[abroad.astype(int)]
    model = LogisticRegression(C=30, max_iter=1000).fit(clues, outcomes, weights)
    return Logistic(weights=tuple(model.coef_[0]), bias=model.intercept_[0])
