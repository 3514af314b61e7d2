"""Fine-tunes the detector on local boxes, replaying the operator's boxed reference set."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from inference.data.dataset import Sample, read_dataset
from inference.errors import InputError
from inference.evaluation.box_metrics import average_precision
from inference.media.photos import read_photo, squeezed
from inference.models.detector.model import Detector
from inference.models.model_file import save_bundle
from inference.models.registry import Registry, Role
from inference.models.runtime import pick_device
from inference.training.detector.trainer import (
    ClipRecipe,
    balanced_chances,
    detections,
    fit,
    prepared,
)
from inference.training.local.examples import TrainingExample, groups_of, held_out_groups
from inference.training.local.gate import (
    CHANCE,
    CLEARLY_WORSE,
    FEWEST_GROUPS,
    MOST_FORGOTTEN,
    Decision,
    Reason,
)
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

    new = [View(x, kind) for x in training for kind in ("whole", "closer")]
    old = list(map(View, replayed))
    examples = [
        *prepared(new, card.backbone, card.side, device, scratch),
        *prepared(old, card.backbone, card.side, device),
    ]
    chances = np.concatenate([0.5 * balanced_chances(new), balanced_chances(old)])
    recipe = ClipRecipe(
        card.backbone, steps=min(MOST_STEPS, STEPS_A_CASE * len(training)), rate=2e-4
    )
    fit(candidate.network, card, examples, chances, recipe, scratch)
    candidate.network.eval()

    before, after, luck = _compare(live, candidate, held_out, device, scratch)
    was, now = (
        average_precision(gated, detections(x, gated, device), card.labels)
        for x in (base, candidate)
    )
    worse = [
        x
        for x, y in was["by_class"].items()
        if y["ap50"] - now["by_class"][x]["ap50"] >= CLEARLY_WORSE
    ]
    reason: Reason = "promoted"
    if luck >= CHANCE:
        reason = "no_gain"
    elif was["ap50"] - now["ap50"] > MOST_FORGOTTEN:
        reason = "forgets"
    elif worse:
        reason = "class_worse"
    else:
        card = card.model_copy(update={"learnt_from": frozenset(x.name for x in training)})
        save_bundle(out, card, network=candidate.network.state_dict())
    return Decision(reason, len(cases), before, after, "".join(worse[:1]))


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
    """Each model's AP50, and how often the gain vanishes when the groups are redrawn."""
    found = [detections(detector, samples, device, cache) for detector in (live, candidate)]

    def ap50s(rows: Sequence[int]) -> list[float]:
        drawn = [samples[row] for row in rows]
        return [
            average_precision(drawn, [x[row] for row in rows], live.card.labels)["ap50"]
            for x in found
        ]

    groups = np.array([sample.group for sample in samples])
    names, rng = np.unique(groups), np.random.default_rng(0)
    redrawn = (
        ap50s(
            [
                int(row)
                for name in rng.choice(names, len(names))
                for row in np.flatnonzero(groups == name)
            ]
        )
        for _ in range(RESAMPLES)
    )
    before, after = ap50s(range(len(samples)))
    return before, after, sum(new <= old for old, new in redrawn) / RESAMPLES
