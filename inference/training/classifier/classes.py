"""Numbers a classifier's classes, and the outputs of its heads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from inference.data.dataset import Sample
from inference.errors import InputError
from inference.labels import NOT_RICE


@dataclass(frozen=True)
class Classes:
    """The classes are the rice labels, then not-rice. The outputs are the symptoms, then those."""

    labels: tuple[str, ...]
    symptoms: tuple[tuple[str, str], ...]
    """The label and the name of each symptom that is trained apart."""

    @classmethod
    def of(cls, training: Sequence[Sample], separated: Sequence[str]) -> Self:
        symptoms = {(x.label, x.symptom) for x in training if x.symptom and x.label in separated}
        if lacking := set(separated) - {label for label, _ in symptoms}:
            raise InputError(f"classes.toml separates {min(lacking)}, which has no symptoms.")
        labels = {sample.label for sample in training} - {NOT_RICE}
        return cls(tuple(sorted(labels)), tuple(sorted(symptoms)))

    @property
    def names(self) -> list[str]:
        return [*self.labels, NOT_RICE]

    @property
    def symptom_classes(self) -> tuple[int, ...]:
        return tuple(self.labels.index(label) for label, _ in self.symptoms)

    @property
    def output_count(self) -> int:
        return len(self.symptoms) + len(self.names)

    def numbers(self, samples: Sequence[Sample]) -> Tensor:
        return torch.tensor([self.names.index(sample.label) for sample in samples]).short()

    def outputs(self, samples: Sequence[Sample]) -> list[int]:
        outputs = [*self.symptoms, *((name, "") for name in self.names)]
        kinds = ((sample.label, sample.symptom) for sample in samples)
        return [outputs.index(x if x in outputs else (x[0], "")) for x in kinds]
