"""The class configurations of Zhou et al. 2022, and the photos that each trains on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inference.data.dataset import Sample
from inference.errors import InputError
from inference.labels import NOT_RICE, canonical_label

MERGED = "merged"
CONFIGURATIONS = {
    "A": "separate classes",
    "B": "one class, with all photos",
    "C": "one class, with an equal part of each symptom's photos",
}
OTHER_CLASSES, MOST_OF_EACH = 4, 200


@dataclass(frozen=True)
class Design:
    symptoms: tuple[str, ...]
    others: tuple[str, ...]
    """The commonest other labels, from which the symptoms must be told."""
    training: tuple[Sample, ...]
    validation: tuple[Sample, ...]
    repeats: int
    epochs: int
    side: int | None

    @classmethod
    def of(
        cls,
        samples: Sequence[Sample],
        symptoms: Sequence[str],
        repeats: int,
        epochs: int,
        side: int | None,
    ) -> "Design":
        wanted = tuple(dict.fromkeys(map(canonical_label, symptoms)))
        if len(wanted) < 2:
            raise InputError("A study needs at least two symptoms.")
        for symptom in wanted:
            if not {"train", "val"} <= {
                x.split for x in samples if symptom in (x.symptom, x.label)
            }:
                raise InputError(
                    f"No label or symptom {symptom!r} has both `train` and `val` photos."
                )
        studied = {x.label for x in samples if x.symptom in wanted or x.label in wanted}
        rest = Counter(x.label for x in samples if x.label not in {*studied, NOT_RICE})
        others = tuple(label for label, _ in rest.most_common(OTHER_CLASSES))
        if not others:
            raise InputError(
                "A study needs photos of another rice label to tell the symptoms from."
            )
        shuffled = [
            samples[number] for number in np.random.default_rng(0).permutation(len(samples))
        ]

        def chosen(split: str) -> tuple[Sample, ...]:
            ours = [x for x in shuffled if x.split == split]
            context = ([x for x in ours if x.label == label][:MOST_OF_EACH] for label in others)
            return (
                *(x for x in ours if {x.symptom, x.label} & set(wanted)),
                *(y for x in context for y in x),
            )

        return cls(wanted, others, chosen("train"), chosen("val"), repeats, epochs, side)

    def classes(self, configuration: str) -> list[str]:
        return [*self.others, *(self.symptoms if configuration == "A" else [MERGED])]

    def class_of(self, sample: Sample, configuration: str) -> int:
        name = sample.symptom if sample.symptom in self.symptoms else sample.label
        merged = configuration != "A" and name in self.symptoms
        return self.classes(configuration).index(MERGED if merged else name)

    def training_for(self, configuration: str, seed: int) -> list[Sample]:
        if configuration != "C":
            return list(self.training)
        rng, kept = np.random.default_rng(seed), []
        for number, name in enumerate(self.classes("A")):
            its = [sample for sample in self.training if self.class_of(sample, "A") == number]
            count = -(-len(its) // (len(self.symptoms) if name in self.symptoms else 1))
            kept += [its[row] for row in rng.permutation(len(its))[:count]]
        return kept
