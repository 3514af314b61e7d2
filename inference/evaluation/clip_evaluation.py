"""`paddyscan evaluate clip`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from inference.data.dataset import Sample, read_dataset
from inference.errors import InputError
from inference.evaluation.box_metrics import average_precision
from inference.evaluation.filming import Take, film
from inference.evaluation.mot import AnnotatedClip, read_annotated_clips
from inference.evaluation.report import (
    Section,
    confusion_chart,
    line_chart,
    listing,
    table,
    write_report,
)
from inference.evaluation.video_metrics import NOTHING, Score, score_clip
from inference.labels import HEALTHY
from inference.models.loaded import Models
from inference.pipelines.clip import scan_clip
from inference.pipelines.clip_analysis import ClipOptions
from inference.training.detector.pseudo_labels import detections

PHOTOS_A_CLIP = 4
RETURN_EVERY = 4
"""One clip in this many is also filmed there and back, and as many again show healthy rice."""


def evaluate_clips(
    data: Path, models: Models, split: str, clips: int, options: ClipOptions, out: Path
) -> dict[str, Any]:
    figures = dict[str, Any](model=models.clip_version)
    if annotated := read_annotated_clips(data):
        figures["clips"] = _video_figures(_scores(models, annotated, options)) | {
            "simulated": False
        }
    else:
        samples = [x for x in read_dataset(data, unsplit_as=split) if split in ("all", x.split)]
        boxed = [sample for sample in samples if sample.boxes]
        if not boxed:
            raise InputError(f"{data} has neither annotated clips nor boxed `{split}` photos.")
        found = detections(models.detector, boxed, models.device)
        figures["photos"] = average_precision(boxed, found, models.detector.card.labels)
        if clips:
            figures["clips"] = _simulated(models, samples, clips, options, out / "clips")
    write_report(out / "clip", f"Detector {models.clip_version}", figures, _sections(figures))
    return figures


def rows_of(samples: Sequence[Sample], count: int) -> list[list[Sample]]:
    """Seeded rows of photos. Every photo is filmed once before any is filmed twice."""
    order = np.random.default_rng(0).permutation(len(samples))
    rows = np.resize(order, (count if samples else 0, PHOTOS_A_CLIP))
    return [[samples[number] for number in row] for row in rows]


def _simulated(
    models: Models, samples: Sequence[Sample], count: int, options: ClipOptions, folder: Path
) -> dict[str, Any]:
    def filmed(name: str, rows: list[list[Sample]], returns: bool = False) -> list[Score]:
        clips = [
            film(row, Take(seed, returns=returns), folder / f"{name}-{seed}")
            for seed, row in enumerate(tqdm(rows, f"Filming {name}", disable=None))
        ]
        return _scores(models, clips, options)

    rows, few = rows_of([x for x in samples if x.boxes], count), -(-count // RETURN_EVERY)
    one_way = filmed("pan", rows)
    returning = filmed("return", rows[:few], returns=True)
    healthy = filmed("healthy", rows_of([x for x in samples if x.label == HEALTHY], few))
    return _video_figures(one_way) | {
        "simulated": True,
        "return_count_ratio": _reported(returning) / max(1, _reported(one_way[:few])),
        "false_lesions_per_healthy_clip": _reported(healthy) / len(healthy) if healthy else None,
    }


def _scores(models: Models, clips: Sequence[AnnotatedClip], options: ClipOptions) -> list[Score]:
    return [
        score_clip(scan_clip(models, clip.path, None, options).lesions, clip.lesions)
        for clip in tqdm(clips, "Scanning", disable=None)
    ]


def _reported(scores: Sequence[Score]) -> int:
    return sum(score.reported.total() for score in scores)


def _video_figures(scores: Sequence[Score]) -> dict[str, Any]:
    total = sum(scores, Score())
    labels = sorted(total.true + total.reported)
    each = [score.figures() for score in scores if score.true]
    axis = [*labels, NOTHING]
    return {
        "count": len(scores),
        "total": total.figures(),
        "mean_over_clips": {
            x: float(np.mean([y[x] for y in each] or [0])) for x in ("precision", "recall", "f1")
        },
        "by_class": {label: total.figures(label) for label in labels},
        "confusion": {
            "labels": axis,
            "counts": [[total.confusion[a, b] for b in axis] for a in axis],
        },
    }


def _sections(figures: dict[str, Any]) -> list[Section]:
    sections = []
    if photos := figures.get("photos"):
        recall = np.linspace(0, 1, 101).tolist()
        curves = {label: (recall, x) for label, x in photos["precision_by_recall"].items()}
        mean = {"mean": {x: photos[x] for x in ("ap50", "ap")}}
        sections += [
            Section(f"COCO AP on {photos['photos']} photos", rows=table(mean | photos["by_class"])),
            Section(
                "Precision and recall at IoU 0.5", chart=line_chart(curves, "recall", "precision")
            ),
        ]
    if clips := figures.get("clips"):
        totals = {"total": clips["total"], "mean over clips": clips["mean_over_clips"]}
        rest = {name: x for name, x in clips.items() if not isinstance(x, dict)}
        sections += [
            Section(
                "Clips", "Each physical lesion counts once.", table(totals | clips["by_class"])
            ),
            Section("About the clips", rows=listing(rest)),
            Section("Confusion", chart=confusion_chart(**clips["confusion"])),
        ]
    return sections
