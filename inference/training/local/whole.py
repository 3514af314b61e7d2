"""Fine-tunes a new classifier, backbone and all, on the original data and the reviewed cases."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from inference.data.dataset import Sample, read_dataset
from inference.models.classifier.model import Classifier
from inference.models.devices import pick_device
from inference.models.promotion import Decision
from inference.models.registry import Registry, Role
from inference.training.classifier.recipe import PhotoRecipe
from inference.training.classifier.trainer import PhotoTraining, save_photo_model
from inference.training.local.answers import labels_given
from inference.training.local.base import CPU
from inference.training.local.classifier import LocalTraining
from inference.training.local.examples import TrainingExample, held_out_groups
from inference.training.local.gate import FEWEST_GROUPS, Comparison, decide


def learn_whole(
    registry: Registry,
    cases: Sequence[TrainingExample],
    reference: Path,
    steps: int | None,
    device_name: str,
    out: Path,
    large_models: bool = True,
) -> Decision:
    device = pick_device(device_name)
    base = Classifier.load(registry.base_path(Role.CLASSIFIER), CPU)
    known, live = LocalTraining.against_live(registry, cases, device, large_models)
    gated = held_out_groups(known.groups, live.seen) & (known.weights > 0)
    # Farmers' labels count in the gate, but are too often wrong to fine-tune a backbone on.
    learnt = [
        Sample(case.path, case.key, case.label, "local", f"local {group}", "train")
        for case, group, held in zip(known.cases, known.groups, gated, strict=True)
        if case.reviewed and not held
    ]
    if len(set(known.groups[gated])) < FEWEST_GROUPS or not learnt:
        return Decision("too_few", len(learnt))

    original = read_dataset(reference)
    recipe = PhotoRecipe(side=min(base.card.side, PhotoRecipe.side))
    recipe = replace(recipe, steps=steps or recipe.steps)
    training = PhotoTraining([*original, *learnt], recipe, device, out.parent)
    candidate, its_reference = training.model()

    held_out = [case for case, held in zip(known.cases, gated, strict=True) if held]
    labels = np.array([case.label for case in held_out])
    local = Comparison(
        labels,
        live.labels[gated] == labels,
        labels_given(candidate, [case.path for case in held_out], device, large_models) == labels,
        known.weights[gated],
        known.groups[gated],
    )
    val = [sample for sample in original if sample.split == "val"]
    labels, paths = np.array([sample.label for sample in val]), [sample.path for sample in val]
    before, after = (labels_given(model, paths, device) == labels for model in (base, candidate))
    old = Comparison(labels, before, after, np.ones(len(val)), np.arange(len(val)))
    decision = decide(local, np.array([case.reviewed for case in held_out]), old)
    if decision.reason == "promoted":
        names = frozenset(sample.name for sample in learnt)
        candidate.card = candidate.card.model_copy(update={"learnt_from": names})
        save_photo_model(out, candidate, its_reference)
    return decision
