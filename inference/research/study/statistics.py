"""Significance tests between configurations, and the published forms of learning curves."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, stats

SIGNIFICANT = 0.05


def accuracy_curve(x: NDArray[Any], highest: float, start: float, rate: float) -> NDArray[Any]:
    return np.asarray(highest - (highest - start) * np.exp(-rate * x))


def loss_curve(x: NDArray[Any], lowest: float, rate: float, offset: float) -> NDArray[Any]:
    return np.asarray(lowest + np.exp(-rate * x + offset))


def fit_accuracy(runs: Sequence[Sequence[float]]) -> dict[str, float]:
    return _fit(accuracy_curve, runs, {"Amax": (0, 0.8, 1), "A0": (0, 0.3, 1), "ra": (0, 0.5, 10)})


def fit_loss(runs: Sequence[Sequence[float]]) -> dict[str, float]:
    return _fit(loss_curve, runs, {"Lmin": (0, 0.3, 10), "rl": (0, 0.5, 10), "b": (-10, 0, 10)})


def p_values(scores: Mapping[str, Sequence[float]]) -> dict[str, float]:
    """The analysis of variance, then Welch's t-test for each pair, corrected for their number."""
    pairs = list(combinations(scores, 2))
    with warnings.catch_warnings(action="ignore"):  # Identical runs give no statistic: p is 1.
        found = {"anova": stats.f_oneway(*scores.values()).pvalue} | {
            f"{a} against {b}": len(pairs)
            * stats.ttest_ind(scores[a], scores[b], equal_var=False).pvalue
            for a, b in pairs
        }
    return {name: min(1.0, float(np.nan_to_num(p, nan=1))) for name, p in found.items()}


def _fit(
    curve: Callable[..., NDArray[Any]],
    runs: Sequence[Sequence[float]],
    ranges: Mapping[str, tuple[float, float, float]],
) -> dict[str, float]:
    epochs = np.tile(np.arange(1, len(runs[0]) + 1), len(runs))
    low, guess, high = zip(*ranges.values(), strict=True)
    best = optimize.least_squares(
        lambda x: curve(epochs, *x) - np.ravel(runs), guess, bounds=(low, high)
    )
    return dict(zip(ranges, best.x.tolist(), strict=True))
