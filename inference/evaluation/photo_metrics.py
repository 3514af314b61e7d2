"""The figures of a classifier on a set of photos."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
        **_resampled(rice),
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
    figures = {}
    for label in sorted({x.sample.label for x in rice}):
        true = [x for x in rice if x.sample.label == label]
        said = [x for x in rice if x.opinion.label == label]
        figures[label] = {
            "photos": len(true),
            "recall": share([x.right for x in true]),
            "precision": share([x.right for x in said]),
            "f1": 2 * sum(x.right for x in true) / (len(true) + len(said)),
            "share_diagnosed": share([x.diagnosed for x in true])["value"],
        }
    return figures


def confusion(rice: Sequence[Outcome]) -> tuple[list[str], NDArray[np.int64], NDArray[np.int64]]:
    """The labels, each outcome's cell in the flattened matrix, and the matrix."""
    labels = sorted({x.sample.label for x in rice} | {x.opinion.label for x in rice})
    cells = np.array(
        [labels.index(x.sample.label) * len(labels) + labels.index(x.opinion.label) for x in rice]
    )
    return labels, cells, np.bincount(cells, minlength=len(labels) ** 2).reshape(len(labels), -1)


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


def _resampled(rice: Sequence[Outcome]) -> dict[str, Any]:
    """Intervals come from redrawing whole scenes, as shots of one scene fail together."""
    if not rice:
        return {}
    labels, cells, matrix = confusion(rice)
    groups = np.unique([x.sample.group for x in rice], return_inverse=True)[1]
    count = groups.max() + 1
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    redrawn = (np.bincount(cells, x[groups], matrix.size).reshape(len(labels), -1) for x in draws)
    intervals = np.percentile([_accuracy_and_f1(x) for x in redrawn], (2.5, 97.5), axis=0).T
    return {
        name: {"value": value, "interval": interval.tolist()}
        for name, value, interval in zip(
            ("accuracy", "macro_f1"), _accuracy_and_f1(matrix), intervals, strict=True
        )
    }


def _accuracy_and_f1(matrix: NDArray[Any]) -> tuple[float, float]:
    true, said, hits = matrix.sum(1), matrix.sum(0), matrix.diagonal()
    return float(hits.sum() / true.sum()), float(
        (2 * hits[true > 0] / (true + said)[true > 0]).mean()
    )
