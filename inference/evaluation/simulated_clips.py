"""Films rows of labelled photos, scans the clips, and scores their lesions and verdicts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from inference.data.dataset import Sample
from inference.evaluation.filming import Take, film
from inference.evaluation.mot import AnnotatedClip
from inference.evaluation.video_metrics import Score, score_clip, video_figures
from inference.labels import HEALTHY, NOT_RICE
from inference.models.loaded import Models
from inference.pipelines.clip import scan_clip
from inference.pipelines.clip_analysis import ClipOptions
from inference.result import ClipResult

Rows = Sequence[Sequence[Sample]]
RETURN_EVERY = 4
"""One mixed clip in this many is also filmed there and back, and as many show healthy rice."""
ONE_LABEL_EVERY = 8
"""Each label gets a short clip of its own for this many mixed ones."""


class Scanned(NamedTuple):
    result: ClipResult
    score: Score


def scanned(models: Models, clip: AnnotatedClip, options: ClipOptions) -> Scanned:
    result = scan_clip(models, clip.path, None, options)
    return Scanned(result, score_clip(result.lesions, clip.lesions))


@dataclass(frozen=True)
class Simulation:
    models: Models
    samples: Sequence[Sample]
    options: ClipOptions
    folder: Path

    def mixed_rows(self, count: int) -> dict[str, Any]:
        """Lesions in rows of boxed photos, whatever their labels."""
        rows = _rows([x for x in self.samples if x.boxes], count, 4)
        few = math.ceil(count / RETURN_EVERY)
        one_way = self._filmed("pan", rows, Take(0))
        returning = self._filmed("return", rows[:few], Take(0, returns=True))
        healthy = self._filmed("healthy", _rows(self._of(HEALTHY), few, 4), Take(0))
        return video_figures([x.score for x in one_way]) | {
            "simulated": True,
            "return_count_ratio": _lesions(returning) / max(1, _lesions(one_way[:few])),
            "false_lesions_per_healthy_clip": _lesions(healthy) / few if healthy else None,
        }

    def rows_of_one_label(self, mixed_count: int) -> dict[str, Any]:
        """Verdicts for every rice label. Rare labels get as many lesions filmed as common ones."""
        count = math.ceil(mixed_count / ONE_LABEL_EVERY)
        results: dict[str, list[ClipResult]] = {}
        lesions = {}
        for label in sorted({sample.label for sample in self.samples} - {NOT_RICE}):
            boxed = [sample for sample in self._of(label) if sample.boxes]
            rows = _rows(boxed or self._of(label), count, 3)
            clips = self._filmed(f"only-{label}", rows, Take(0, seconds=3))
            results[label] = [x.result for x in clips]
            if boxed:
                lesions[label] = sum((x.score for x in clips), Score()).figures()
        with_boxes = set(self.models.detector.card.labels)
        groups = {
            "with_boxes": with_boxes,
            "without_boxes": results.keys() - with_boxes - {HEALTHY},
        }
        return {
            "verdicts": {name: _verdicts(results, labels) for name, labels in groups.items()},
            "verdicts_by_label": {label: _verdicts(results, {label}) for label in results},
            "lesions_by_class": lesions,
        }

    def _of(self, label: str) -> list[Sample]:
        return [sample for sample in self.samples if sample.label == label]

    def _filmed(self, name: str, rows: Rows, take: Take) -> list[Scanned]:
        clips = (
            film(row, replace(take, seed=seed), self.folder / f"{name}-{seed}")
            for seed, row in enumerate(tqdm(rows, name, unit="clip", disable=None))
        )
        return [scanned(self.models, clip, self.options) for clip in clips]


def _rows(samples: Sequence[Sample], count: int, length: int) -> Rows:
    """Seeded rows of photos. Every photo is filmed once before any is filmed twice."""
    order = np.random.default_rng(0).permutation(len(samples))
    rows = np.resize(order, (count if samples else 0, length))
    return [[samples[number] for number in row] for row in rows]


def _lesions(clips: Sequence[Scanned]) -> int:
    return sum(len(clip.result.lesions) for clip in clips)


def _verdicts(results: dict[str, list[ClipResult]], labels: set[str]) -> dict[str, int]:
    clips = [(label, result) for label in labels for result in results.get(label, ())]
    right = [result.label == label for label, result in clips if result.verdict == "diagnosis"]
    return {
        "clips": len(clips),
        "diagnosed_right": sum(right),
        "diagnosed_wrong": len(right) - sum(right),
        "likeliest_right": sum(result.label == label for label, result in clips),
    }
