"""`paddyscan evaluate photo`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from tqdm import tqdm

from inference.data.dataset import Sample
from inference.errors import InputError
from inference.evaluation import photo_metrics as metrics
from inference.evaluation.photo_metrics import Outcome
from inference.evaluation.report import (
    Section,
    confusion_chart,
    embedded_photo,
    line_chart,
    listing,
    table,
    write_report,
)
from inference.labels import NOT_RICE
from inference.media.photos import read_photo
from inference.models.classifier.model import Classifier
from inference.models.classifier.network import Activations
from inference.models.runtime import load_extractor
from inference.tokens import Pixels
from inference.training.augmentation.camera import defocused, smeared
from inference.training.classifier.trainer import PhotoTraining
from inference.training.token_cache import tokenised
from inference.training.views import View

WORST_SHOWN = 16
SPOILERS: dict[str, Callable[[Pixels], Pixels]] = {
    "defocused": lambda pixels: defocused(pixels, len(pixels) / 100),
    "shaken": lambda pixels: smeared(pixels, len(pixels) / 16, len(pixels) / 32),
    "dark": lambda pixels: pixels // 6,
    "glaring": lambda pixels: np.asarray(cv2.convertScaleAbs(pixels, alpha=2.5, beta=30), np.uint8),
}


def evaluate_photos(
    classifier: Classifier, samples: Sequence[Sample], spoil: int, device: torch.device, out: Path
) -> dict[str, Any]:
    _check_labels(samples, classifier)
    outcomes = _outcomes(classifier, samples, device)
    figures = {"model": classifier.version} | _figures(outcomes)
    if spoil:
        figures["wrong_diagnoses_when_spoilt"] = _spoilt(classifier, samples, spoil, device)
    write_report(
        out / "photo", f"Classifier {classifier.version}", figures, _sections(figures, outcomes)
    )
    return figures


def evaluate_left_out(
    training: PhotoTraining, sources: Sequence[str], split: str, out: Path
) -> dict[str, Any]:
    """Train without each source in turn and score on it. Labels that only it has are not scored."""
    outcomes = []
    for source in sources:
        left_out = training.sources_left_out_with(source)
        classifier, _ = training.model(left_out)
        known = {*classifier.card.labels, NOT_RICE} & training.labels_without(left_out)
        samples = [
            x
            for x in training.samples
            if x.source in left_out and x.label in known and split in ("all", x.split)
        ]
        if not any(sample.source == source for sample in samples):
            raise InputError(
                f"No `{split}` photo of {source} has a label that another source has too."
            )
        outcomes += _outcomes(classifier, samples, training.device)
    figures = _figures(outcomes)
    figures["mean_accuracy"] = float(
        np.mean([figures["by_source"][x]["accuracy"]["value"] for x in sources])
    )
    title = f"Each left out of training: {', '.join(sources)}"
    write_report(out / "left-out", title, figures, _sections(figures, outcomes))
    return figures


def _check_labels(samples: Sequence[Sample], classifier: Classifier) -> None:
    labels = {sample.label for sample in samples} - {NOT_RICE}
    if not labels:
        raise InputError("There is no rice photo in that split.")
    if unknown := labels - set(classifier.card.labels):
        raise InputError(
            f"The model has no label {', '.join(sorted(unknown))}. "
            f"It knows {', '.join(classifier.card.labels)}."
        )


def _outcomes(
    classifier: Classifier, samples: Sequence[Sample], device: torch.device
) -> list[Outcome]:
    card, outcomes = classifier.card, []
    for cached in tqdm(
        tokenised([View(x) for x in samples], card.backbone, card.side, device),
        "Judging",
        disable=None,
    ):
        sample, activations = cached.view.sample, classifier.activations(cached.tokens())
        opinion = classifier.judge(activations, cached.view.render(card.side).pixels)
        peak_in_box = (
            _peak_in_box(classifier, activations, opinion.label, sample) if sample.boxes else None
        )
        outcomes.append(Outcome(sample, opinion, peak_in_box))
    return outcomes


def _peak_in_box(
    classifier: Classifier, activations: Activations, label: str, sample: Sample
) -> bool:
    evidence = classifier.evidence(activations, label)
    y, x = (np.array(np.unravel_index(evidence.argmax(), evidence.shape)) + 0.5) / evidence.shape
    corners = (box.corners for box in sample.boxes)
    return any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in corners)


def _spoilt(
    classifier: Classifier, samples: Sequence[Sample], count: int, device: torch.device
) -> dict[str, Any]:
    rice = [sample for sample in samples if sample.label != NOT_RICE]
    extract = load_extractor(classifier.card.backbone, device)
    wrong: dict[str, list[bool]] = {name: [] for name in SPOILERS}
    for number in tqdm(
        np.random.default_rng(0).permutation(len(rice))[:count], "Spoiling", disable=None
    ):
        clean = View(rice[number]).render(classifier.card.side).pixels
        for name, spoil in SPOILERS.items():
            pixels = spoil(clean)
            outcome = Outcome(
                rice[number], classifier.judge(classifier.activations(extract(pixels)), pixels)
            )
            wrong[name].append(outcome.diagnosed and not outcome.right)
    wrong["all"] = [each for kind in wrong.values() for each in kind]
    return {name: metrics.share(hits) for name, hits in wrong.items()}


def _figures(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    rice = [x for x in outcomes if x.sample.label != NOT_RICE]
    labels, _, matrix = metrics.confusion(rice)
    return {
        "summary": metrics.summary(outcomes) | metrics.safety(outcomes),
        "by_class": metrics.by_class(rice),
        "by_source": {
            source: metrics.summary([x for x in rice if x.sample.source == source])
            for source in sorted({x.sample.source for x in rice})
        },
        "confusion": {"labels": labels, "counts": matrix.tolist()},
        "calibration": metrics.calibration(rice),
    }


def _sections(figures: dict[str, Any], outcomes: Sequence[Outcome]) -> list[Section]:
    curve = figures["calibration"]
    reliability = {"model": (curve["confidence"], curve["accuracy"]), "ideal": ([0, 1], [0, 1])}
    surest = {"surest first": (curve["share_answered"], curve["accuracy_of_the_surest"])}
    mistakes = sorted(
        (x for x in outcomes if not x.right and x.opinion.verdict != "not_rice"),
        key=lambda x: (not x.diagnosed, -x.opinion.confidence),
    )
    pictures = [
        (
            embedded_photo(read_photo(x.sample.path, 320).image),
            f"{x.sample.name} is {x.sample.label}. "
            f"Said {x.opinion.label}, {x.opinion.confidence:.0%} ({x.opinion.verdict}).",
        )
        for x in mistakes[:WORST_SHOWN]
    ]
    spoilt = figures.get("wrong_diagnoses_when_spoilt")
    return [
        Section("Summary", "Brackets hold 95% intervals.", listing(figures["summary"])),
        *([Section("Wrong diagnoses of spoilt photos", rows=listing(spoilt))] if spoilt else []),
        Section("By class", rows=table(figures["by_class"])),
        Section("By source", rows=table(figures["by_source"])),
        Section(
            "Confusion, as a percentage of each row", chart=confusion_chart(**figures["confusion"])
        ),
        Section(
            "Calibration",
            f"Expected calibration error: {curve['expected_error']:.3f}.",
            chart=line_chart(reliability, "confidence", "accuracy"),
        ),
        Section(
            "Accuracy against the share answered",
            chart=line_chart(surest, "share answered", "accuracy"),
        ),
        Section("The surest mistakes", pictures=pictures),
    ]
