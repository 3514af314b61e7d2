"""`paddyscan evaluate photo`."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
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
from inference.media.drawing import WHOLE
from inference.media.geometry import Floats
from inference.media.photos import Photo, read_photo
from inference.models.classifier.model import Classifier
from inference.models.devices import pictures_at_once
from inference.models.loaded import Models
from inference.pipelines.photo import diagnose
from inference.pipelines.plant import evidence_for
from inference.tokens import Pixels
from inference.training.augmentation.camera import defocused, smeared
from inference.training.classifier.trainer import PhotoTraining
from inference.training.token_cache import extract_tokens
from inference.training.views import View

WORST_SHOWN = 16
SPOILERS: dict[str, Callable[[Pixels], Pixels]] = {
    "defocused": lambda pixels: defocused(pixels, len(pixels) / 100),
    "shaken": lambda pixels: smeared(pixels, len(pixels) / 16, len(pixels) / 32),
    "dark": lambda pixels: pixels // 6,
    "glaring": lambda pixels: np.asarray(cv2.convertScaleAbs(pixels, alpha=2.5, beta=30), np.uint8),
}


def evaluate_photos(
    models: Models, samples: Sequence[Sample], spoil: int, out: Path
) -> dict[str, Any]:
    """Scores the answers that a scan gives."""
    version = models.classifier.version
    _check_labels(samples, models.classifier)
    with ThreadPoolExecutor(pictures_at_once(models.device)) as pool:
        scanned = pool.map(partial(_scanned, models), samples)
        outcomes = list(tqdm(scanned, "Judging", len(samples), disable=None))
    figures = {"model": version, "second_look": bool(models.second_look)} | _figures(outcomes)
    if spoil:
        figures["wrong_diagnoses_when_spoilt"] = _spoilt(models, samples, spoil)
    write_report(out / "photo", f"Classifier {version}", figures, _sections(figures, outcomes))
    return figures


def evaluate_left_out(
    training: PhotoTraining, sources: Sequence[str], split: str, out: Path
) -> dict[str, Any]:
    """Train without each source in turn and score on it. Labels that only it has are not scored."""
    outcomes: list[Outcome] = []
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
        outcomes += _classified(classifier, samples, training.device)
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


def _scanned(models: Models, sample: Sample) -> Outcome:
    result, region = diagnose(models, read_photo(sample.path))
    evidence = evidence_for(models, region, result.label)
    return Outcome(sample, result, _peak_in_box(evidence, region.tiles, sample))


def _classified(
    classifier: Classifier, samples: Sequence[Sample], device: torch.device
) -> Iterator[Outcome]:
    """By the classifier alone, since the shipped second look has trained on every source."""
    card = classifier.card
    views = extract_tokens([View(x) for x in samples], card.backbone, card.side, device)
    for cached in tqdm(views, "Judging", disable=None):
        sample, activations = cached.view.sample, classifier.activations(cached.tokens())
        opinion = classifier.judge(activations, cached.view.render(card.side).pixels)
        evidence = classifier.evidence(activations, opinion.label)[None]
        yield Outcome(sample, opinion, _peak_in_box(evidence, WHOLE, sample))


def _peak_in_box(evidence: NDArray[np.float32], tiles: Floats, sample: Sample) -> bool | None:
    if not sample.boxes:
        return None
    number, row, column = np.unravel_index(evidence.argmax(), evidence.shape)
    corner, end = tiles[number].reshape(2, 2)
    x, y = corner + (end - corner) * (np.array([column, row]) + 0.5) / evidence.shape[:0:-1]
    corners = (box.corners for box in sample.boxes)
    return any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in corners)


def _spoilt(models: Models, samples: Sequence[Sample], count: int) -> dict[str, Any]:
    rice = [sample for sample in samples if sample.label != NOT_RICE]
    wrong: dict[str, list[bool]] = {name: [] for name in SPOILERS}
    for number in tqdm(
        np.random.default_rng(0).permutation(len(rice))[:count], "Spoiling", disable=None
    ):
        clean = View(rice[number]).render(models.classifier.card.side).pixels
        for name, spoil in SPOILERS.items():
            image = Image.fromarray(spoil(clean))
            outcome = Outcome(rice[number], diagnose(models, Photo(image, image.size))[0])
            wrong[name].append(outcome.diagnosed and not outcome.right)
    wrong["all"] = [each for kind in wrong.values() for each in kind]
    return {name: metrics.share(hits) for name, hits in wrong.items()}


def _figures(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    rice = [x for x in outcomes if x.sample.label != NOT_RICE]
    refused = [x.opinion.verdict == "not_rice" for x in outcomes if x.sample.label == NOT_RICE]
    return {
        "summary": metrics.summary(outcomes)
        | metrics.safety(outcomes)
        | {"not_rice_told_so": metrics.share(refused)},
        "by_class": metrics.by_class(rice),
        "by_source": {
            source: metrics.summary([x for x in rice if x.sample.source == source])
            for source in sorted({x.sample.source for x in rice})
        },
        "confusion": metrics.confusion_counts(rice),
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
        Section("Confusion", chart=confusion_chart(**figures["confusion"])),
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
