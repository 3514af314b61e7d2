"""What a photo model carries so that it can be retrained without its training photos."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor

from inference.models.classifier.network import PhotoNetwork, Reading
from inference.training.calibrating import Trial

OTHER_FIELDS = len(fields(Reading)) - 1
UNHEARD_OF = -2.0
"""A new class's logit against the mean of the others, until local cases speak for it."""


@dataclass(frozen=True)
class Reference:
    replay_logits: Tensor
    """The heads' logits for each training photo in the network's memory."""
    val_logits: Tensor
    val_descriptors: Tensor
    val_classes: Tensor
    abroad_readings: Tensor
    """Of left-out sources, by models that lacked them: the rice logits, then the other fields."""
    abroad_classes: Tensor

    @classmethod
    def from_tensors(cls, tensors: dict[str, Tensor]) -> "Reference":
        return cls(
            **{name: x.float() if x.is_floating_point() else x for name, x in tensors.items()}
        )

    def trials(self, network: PhotoNetwork, classes: Sequence[str]) -> list[Trial]:
        home = zip(
            network.read(self.val_logits, self.val_descriptors), self.val_classes, strict=True
        )
        abroad = zip(self.abroad_readings, self.abroad_classes, strict=True)
        return [
            *(Trial(reading, classes[number], "home") for reading, number in home),
            *(
                Trial(
                    Reading(x[:-OTHER_FIELDS].numpy(), *x[-OTHER_FIELDS:].tolist()),
                    classes[number],
                    "abroad",
                )
                for x, number in abroad
            ),
        ]

    def with_new_classes(self, count: int) -> "Reference":
        not_rice = self.val_logits.shape[1] - 1
        return Reference(
            widened(self.replay_logits, count),
            widened(self.val_logits, count),
            self.val_descriptors,
            self.val_classes + count * (self.val_classes == not_rice),
            widened(self.abroad_readings, count, behind=OTHER_FIELDS),
            self.abroad_classes + count * (self.abroad_classes == not_rice),
        )


def packed(reading: Reading) -> Tensor:
    logits, *rest = vars(reading).values()
    return torch.tensor(np.append(logits, rest)).float()


def widened(by_class: Tensor, count: int, behind: int = 1, offset: float = UNHEARD_OF) -> Tensor:
    """With `count` new rice classes on the last axis, ahead of the `behind` other columns."""
    rice, rest = by_class[..., :-behind], by_class[..., -behind:]
    new = (rice.mean(-1, keepdim=True) + offset).expand(*rice.shape[:-1], count)
    return torch.cat([rice, new, rest], -1)
