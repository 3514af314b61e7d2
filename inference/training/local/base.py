"""The classifier that local learning builds on, with what it carries for that."""

from dataclasses import dataclass
from pathlib import Path

import torch

from inference.labels import NOT_RICE
from inference.models.classifier.model import Classifier, PhotoCard
from inference.models.model_file import load_bundle
from inference.training.classifier.reference import Reference, widened

CPU = torch.device("cpu")


@dataclass(frozen=True)
class Base:
    classifier: Classifier
    reference: Reference

    @classmethod
    def load(cls, path: Path) -> "Base":
        bundle = load_bundle(path, PhotoCard)
        classifier = Classifier.build(bundle.card, bundle.part("network"), CPU, bundle.version)
        return cls(classifier, Reference.from_tensors(bundle.part("reference")))

    @property
    def classes(self) -> list[str]:
        return [*self.classifier.card.labels, NOT_RICE]

    def knowing(self, labels: set[str]) -> "Base":
        """With a class for each of these labels that it lacks."""
        card, new = self.classifier.card, sorted(labels - set(self.classes))
        tensors = self.classifier.network.state_dict()
        for name, tensor in tensors.items():
            if name.endswith("classify.weight"):
                tensors[name] = widened(tensor.T, len(new), offset=0).T
            elif name.endswith(("classify.bias", "local_say")):
                tensors[name] = widened(tensor, len(new))
        classes = tensors["memory_classes"]
        tensors["memory_classes"] = classes + len(new) * (classes == len(card.labels))
        single_source = (*card.calibration.single_source, *new)
        calibration = card.calibration.model_copy(update={"single_source": single_source})
        card = card.model_copy(update={"labels": (*card.labels, *new), "calibration": calibration})
        return Base(Classifier.build(card, tensors, CPU), self.reference.with_new_classes(len(new)))
