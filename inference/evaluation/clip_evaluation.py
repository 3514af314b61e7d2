"""`paddyscan evaluate clip`."""

from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from inference.data.dataset import read_dataset
from inference.errors import InputError
from inference.evaluation.mot import read_annotated_clips
from inference.evaluation.report import (
    Section,
    confusion_chart,
    line_chart,
    listing,
    table,
    write_report,
)
from inference.evaluation.simulated_clips import Simulation, scanned
from inference.evaluation.video_metrics import video_figures
from inference.models.loaded import Models
from inference.pipelines.clip_analysis import ClipOptions
from inference.training.detector.box_metrics import average_precision
from inference.training.detector.pseudo_labels import detections


def evaluate_clips(
    data: Path, models: Models, split: str, clips: int, options: ClipOptions, out: Path
) -> dict[str, Any]:
    figures = dict[str, Any](model=models.clip_version)
    if annotated := read_annotated_clips(data):
        scores = [scanned(models, x, options).score for x in tqdm(annotated, disable=None)]
        figures["clips"] = video_figures(scores) | {"simulated": False}
    else:
        samples = [x for x in read_dataset(data, unsplit_as=split) if split in ("all", x.split)]
        boxed = [sample for sample in samples if sample.boxes]
        if not boxed:
            raise InputError(f"{data} has neither annotated clips nor boxed `{split}` photos.")
        found = detections(models.detector, boxed, models.device)
        figures["photos"] = average_precision(boxed, found, models.detector.card.labels)
        if clips:
            simulation = Simulation(models, samples, options, out / "clips")
            figures["clips"] = simulation.mixed_rows(clips)
            figures["clips_of_one_label"] = simulation.rows_of_one_label(clips)
    write_report(out / "clip", f"Detector {models.clip_version}", figures, _sections(figures))
    return figures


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
    if single := figures.get("clips_of_one_label"):
        about = "Each clip shows one label. Its verdict is right, wrong, or no diagnosis."
        sections += [
            Section("Verdicts", about, table(single["verdicts"] | single["verdicts_by_label"])),
            Section("Lesions in those clips", rows=table(single["lesions_by_class"])),
        ]
    return sections
