"""The figures of a classifier on a set of photos."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import confusion_matrix, f1_score

from inference.data.dataset import Sample
from inference.intervals import wilson
from inference.labels import HEALTHY, NOT_RICE
from inference.result import Opinion

RESAMPLES = 500


@dataclass(frozen=True)
class Outcome:
    sample: Sample
    opinion: Opinion
    peak_in_box: bool | None = None

    @property
    def right(self) -> bool:
        return self.opinion.label == self.sample.label

    @property
    def diagnosed(self) -> bool:
        return self.opinion.verdict == "diagnosis"


def share(hits: Sequence[bool]) -> dict[str, Any]:
    value = sum(hits) / len(hits) if hits else None
    return {"value": value, "interval": wilson(sum(hits), len(hits)), "of": len(hits)}


def summary(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Accuracy and F1 are of the likeliest label on every rice photo, whatever the verdict."""
    rice = [x for x in outcomes if x.sample.label != NOT_RICE]
    return {
        "photos": len(rice),
        **_bootstrapped(rice),
        "share_diagnosed": share([x.diagnosed for x in rice]),
        "diagnoses_right": share([x.right for x in rice if x.diagnosed]),
    }


def safety(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    rice = [x for x in outcomes if x.sample.label != NOT_RICE]
    diseased = [x for x in rice if x.sample.label != HEALTHY]
    unsure = [x for x in rice if x.opinion.verdict == "unsure"]
    return {
        "diseased_diagnosed_healthy": share(
            [x.diagnosed and x.opinion.label == HEALTHY for x in diseased]
        ),
        "not_rice_diagnosed": share([x.diagnosed for x in outcomes if x.sample.label == NOT_RICE]),
        "rice_refused_as_not_rice": share([x.opinion.verdict == "not_rice" for x in rice]),
        "rice_sent_back_for_a_retake": share([x.opinion.verdict == "retake" for x in rice]),
        "truth_among_unsure_candidates": share(
            [x.sample.label in x.opinion.candidates for x in unsure]
        ),
        "evidence_peak_in_a_box": share([x.peak_in_box for x in rice if x.peak_in_box is not None]),
    }


def by_class(rice: Sequence[Outcome]) -> dict[str, dict[str, Any]]:
    labels = sorted({x.sample.label for x in rice})
    f1_scores = f1_score(*_true_and_predicted(rice), labels=labels, average=None)
    figures = {}
    for label, f1 in zip(labels, f1_scores, strict=True):
        true = [x for x in rice if x.sample.label == label]
        figures[label] = {
            "photos": len(true),
            "recall": share([x.right for x in true]),
            "precision": share([x.right for x in rice if x.opinion.label == label]),
            "f1": float(f1),
            "share_diagnosed": share([x.diagnosed for x in true])["value"],
        }
    return figures


def confusion_counts(rice: Sequence[Outcome]) -> dict[str, Any]:
    """The labels, and the matrix with a row for each true label."""
    true, predicted = _true_and_predicted(rice)
    labels = sorted({*true.tolist(), *predicted.tolist()})
    return {"labels": labels, "counts": confusion_matrix(true, predicted, labels=labels).tolist()}


def calibration(rice: Sequence[Outcome]) -> dict[str, Any]:
    confidence, right = np.array([(x.opinion.confidence, x.right) for x in rice]).T
    order = np.argsort(-confidence, kind="stable")
    bins = np.array_split(order, min(10, len(order)))
    gaps = [len(part) * abs(confidence[part].mean() - right[part].mean()) for part in bins]
    answered = np.unique(np.linspace(1, len(order), 51).round().astype(int))
    return {
        "expected_error": float(sum(gaps) / len(order)),
        "confidence": [float(confidence[part].mean()) for part in bins],
        "accuracy": [float(right[part].mean()) for part in bins],
        "share_answered": (answered / len(order)).tolist(),
        "accuracy_of_the_surest": (right[order].cumsum()[answered - 1] / answered).tolist(),
    }


def _bootstrapped(rice: Sequence[Outcome]) -> dict[str, Any]:
    """Accuracy and macro-F1. Whole scenes are resampled, as shots of one scene fail together."""
    if not rice:
        return {}
    # Class numbers, which scikit-learn compares many times faster than names.
    true, predicted = np.unique(_true_and_predicted(rice), return_inverse=True)[1].reshape(2, -1)
    scenes = np.unique([x.sample.group for x in rice], return_inverse=True)[1]
    count = scenes.max() + 1

    def scores(weights: NDArray[Any]) -> tuple[float, float]:
        present = np.unique(true[weights > 0])
        f1 = f1_score(true, predicted, labels=present, average="macro", sample_weight=weights)
        return float(np.average(true == predicted, weights=weights)), float(f1)

    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    intervals = np.percentile([scores(x[scenes]) for x in draws], (2.5, 97.5), axis=0).T
    return {
        name: {"value": value, "interval": interval.tolist()}
        for name, value, interval in zip(
            ("accuracy", "macro_f1"), scores(np.ones(len(rice))), intervals, strict=True
        )
    }


def _true_and_predicted(rice: Sequence[Outcome]) -> NDArray[np.str_]:
    return np.array([(x.sample.label, x.opinion.label) for x in rice]).T
