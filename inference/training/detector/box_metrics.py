"""COCO average precision of the detector on still photos."""

import contextlib
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from inference.data.dataset import Sample
from inference.models.detector.model import Detections

_SIDE = 1000
_FAINTEST = 0.01


def average_precision(
    samples: Sequence[Sample], found: Sequence[Detections], labels: Sequence[str]
) -> dict[str, Any]:
    def mark(image: int, label: int, corners: Any) -> dict[str, Any]:
        left, top, right, bottom = (_SIDE * float(side) for side in corners)
        box = [left, top, right - left, bottom - top]
        return {"image_id": image, "category_id": label, "bbox": box, "area": box[2] * box[3]}

    true = [
        mark(image, labels.index(box.label), box.corners)
        for image, sample in enumerate(samples)
        for box in sample.boxes
        if box.label in labels
    ]
    reported = [
        mark(image, int(label), detections.boxes[row])
        | {"score": float(detections.scores[row, label])}
        for image, detections in enumerate(found)
        for row, label in zip(*np.nonzero(detections.scores >= _FAINTEST), strict=True)
    ]
    with contextlib.redirect_stdout(io.StringIO()):  # The library narrates every step.
        sets = (_coco(marks, len(samples), len(labels)) for marks in (true, reported))
        evaluation = COCOeval(*sets, "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
    precision = evaluation.eval["precision"][..., 0, -1]  # By IoU, recall and class.
    by_class = {
        label: {"ap50": float(precision[0, :, n].mean()), "ap": float(precision[:, :, n].mean())}
        for n, label in enumerate(labels)
        if precision[0, 0, n] >= 0
    }
    return {
        "photos": len(samples),
        **{x: float(np.mean([y[x] for y in by_class.values()] or [0])) for x in ("ap50", "ap")},
        "by_class": by_class,
        "precision_by_recall": {
            x: precision[0, :, labels.index(x)].round(3).tolist() for x in by_class
        },
    }


def _coco(marks: list[dict[str, Any]], images: int, labels: int) -> COCO:
    coco = COCO()
    coco.dataset = {
        "images": [{"id": number} for number in range(images)],
        "categories": [{"id": number} for number in range(labels)],
        "annotations": [x | {"id": number, "iscrowd": 0} for number, x in enumerate(marks, 1)],
    }
    coco.createIndex()
    return coco
