"""Fine-tunes the detector on local boxes, replaying the operator's boxed reference set."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from inference.data.dataset import Sample, read_dataset
from inference.errors import InputError
from inference.media.photos import read_photo, squeezed
from inference.models.detector.model import Detector
from inference.models.devices import pick_device
from inference.models.promotion import Decision
from inference.models.registry import Registry, Role
from inference.training.detector.box_metrics import average_precision
from inference.training.detector.examples import balanced_chances
from inference.training.detector.pseudo_labels import detections
from inference.training.detector.recipe import DetectorRecipe
from inference.training.detector.trainer import fit, save_detector
from inference.training.local.examples import TrainingExample, groups_of, held_out_groups
from inference.training.local.gate import CLEARLY_WORSE, FEWEST_GROUPS, Evidence
from inference.training.token_cache import extract_tokens
from inference.training.views import View

STEPS_A_CASE, MOST_STEPS = 4, 600
MOST_REPLAYED, MOST_GATED = 600, 300
RESAMPLES = 100


def learn_boxes(
    registry: Registry,
    cases: Sequence[TrainingExample],
    reference: Path,
    device_name: str,
    out: Path,
) -> Decision:
    device, scratch = pick_device(device_name), out.parent
    base, candidate = (Detector.load(registry.base_path(Role.DETECTOR), device) for _ in range(2))
    live, card = Detector.load(registry.live_path(Role.DETECTOR), device), base.card
    cases = [case for case in cases if all(box.label in card.labels for box in case.boxes)]
    local = _split(cases, live.card.learnt_from)
    training, held_out = ([x for x in local if x.split == split] for split in ("train", "val"))
    if len({sample.group for sample in held_out}) < FEWEST_GROUPS or not training:
        return Decision("too_few", len(cases))
    replayed, gated = _reference(reference, card.labels)

    new = [View(x, kind) for x in training for kind in ("whole", "cropped")]
    old = list(map(View, replayed))
    examples = [
        *extract_tokens(new, card.backbone, card.side, device, scratch),
        *extract_tokens(old, card.backbone, card.side, device),
    ]
    chances = np.concatenate([0.5 * balanced_chances(new), balanced_chances(old)])
    steps = min(MOST_STEPS, STEPS_A_CASE * len(training))
    fit(candidate, examples, chances, DetectorRecipe(steps, learning_rate=2e-4), scratch)

    before, after, p_value = _compare(live, candidate, held_out, device, scratch)
    forgotten, worse_class = _losses(base, candidate, gated, device)
    decision = Evidence(len(cases), before, after, p_value, forgotten, worse_class).decision()
    if decision.reason == "promoted":
        learnt = frozenset(sample.name for sample in training)
        candidate.card = card.model_copy(update={"learnt_from": learnt})
        save_detector(out, candidate)
    return decision


def _losses(
    base: Detector, candidate: Detector, reference: Sequence[Sample], device: torch.device
) -> tuple[float, str | None]:
    """The fall in AP50 on the reference photos, and a class that fell clearly, if one did."""
    before, after = (
        average_precision(reference, detections(x, reference, device), base.card.labels)
        for x in (base, candidate)
    )
    falls = {x: y["ap50"] - after["by_class"][x]["ap50"] for x, y in before["by_class"].items()}
    worse = (label for label, fall in falls.items() if fall >= CLEARLY_WORSE)
    return before["ap50"] - after["ap50"], next(worse, None)


def _split(cases: Sequence[TrainingExample], learnt: frozenset[str]) -> list[Sample]:
    """Holds out whole groups, and none that the live model trained on."""
    if not cases:
        return []
    thumbnails = [squeezed(read_photo(case.path, 64).image, (16, 16)).ravel() for case in cases]
    repeats = np.atleast_2d(np.corrcoef(np.array(thumbnails, float)) > 0.97)
    groups = groups_of(cases, repeats)
    held_out = held_out_groups(groups, np.array([case.key in learnt for case in cases]))
    return [
        Sample(x.path, x.key, x.label, "local", str(group), "val" if held else "train", x.boxes)
        for x, group, held in zip(cases, groups, held_out, strict=True)
    ]


def _reference(folder: Path, labels: Sequence[str]) -> tuple[list[Sample], list[Sample]]:
    """The `train` photos to replay, and the `val` photos that show what is forgotten."""
    samples = [x for x in read_dataset(folder) if all(box.label in labels for box in x.boxes)]
    shuffled = [samples[number] for number in np.random.default_rng(0).permutation(len(samples))]
    boxed, gated = (
        [x for x in shuffled if x.boxes and x.split == split] for split in ("train", "val")
    )
    if not boxed or not gated:
        raise InputError(f"PADDYSCAN_REFERENCE: {folder} needs boxed `train` and `val` photos.")
    background = [x for x in shuffled if x.lesion_free and x.split == "train"]
    return boxed[:MOST_REPLAYED] + background[: MOST_REPLAYED // 5], gated[:MOST_GATED]


def _compare(
    live: Detector,
    candidate: Detector,
    samples: Sequence[Sample],
    device: torch.device,
    cache: Path,
) -> tuple[float, float, float]:
    """Each model's AP50, and the p-value of the gain, by a bootstrap over whole groups."""
    found = [detections(detector, samples, device, cache) for detector in (live, candidate)]

    def ap50s(rows: Sequence[int]) -> list[float]:
        drawn = [samples[row] for row in rows]
        return [
            average_precision(drawn, [x[row] for row in rows], live.card.labels)["ap50"]
            for x in found
        ]

    groups = np.array([sample.group for sample in samples])
    names, rng = np.unique(groups), np.random.default_rng(0)
    rows_of = {name: np.flatnonzero(groups == name).tolist() for name in names}
    draws = (rng.choice(names, len(names)) for _ in range(RESAMPLES))
    resampled = (ap50s([row for name in drawn for row in rows_of[name]]) for drawn in draws)
    before, after = ap50s(range(len(samples)))
    return before, after, sum(new <= old for old, new in resampled) / RESAMPLES
