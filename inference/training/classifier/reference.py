"""What a photo model carries so that it can be retrained without its training photos."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor

from inference.models.classifier.network import PhotoNetwork, Reading
from inference.training.classifier.calibrating import Trial

OTHER_FIELDS = len(fields(Reading)) - 1
NEW_CLASS_LOGIT = -2.0
"""A new class starts this far from the mean of the others, so it wins only once it is learnt."""
_NAME_IN_0_3 = ("abroad", "out_of_domain")
"""Model files of version 0.3 have the first word in their tensors' names."""


@dataclass(frozen=True)
class Reference:
    replay_logits: Tensor
    """The heads' logits for each training photo in the network's memory."""
    val_logits: Tensor
    val_descriptors: Tensor
    val_classes: Tensor
    out_of_domain_readings: Tensor
    """A `packed` reading of each photo of a left-out source, by the network that lacked it."""
    out_of_domain_classes: Tensor

    @classmethod
    def from_tensors(cls, tensors: dict[str, Tensor]) -> "Reference":
        return cls(
            **{
                name.replace(*_NAME_IN_0_3): x.float() if x.is_floating_point() else x
                for name, x in tensors.items()
            }
        )

    def trials(self, network: PhotoNetwork, classes: Sequence[str]) -> list[Trial]:
        """What a calibration is fitted to."""
        readings = network.read(self.val_logits, self.val_descriptors)
        in_domain = zip(readings, self.val_classes, strict=True)
        out_of_domain = zip(self.out_of_domain_readings, self.out_of_domain_classes, strict=True)
        return [
            *(Trial(x, classes[number], "in_domain") for x, number in in_domain),
            *(Trial(_unpacked(x), classes[number], "out_of_domain") for x, number in out_of_domain),
        ]

    def with_new_classes(self, count: int) -> "Reference":
        not_rice = self.val_logits.shape[1] - 1
        return Reference(
            widened(self.replay_logits, count),
            widened(self.val_logits, count),
            self.val_descriptors,
            self.val_classes + count * (self.val_classes == not_rice),
            widened(self.out_of_domain_readings, count, behind=OTHER_FIELDS),
            self.out_of_domain_classes + count * (self.out_of_domain_classes == not_rice),
        )


def packed(reading: Reading) -> Tensor:
    """One row: the rice logits, then the other fields."""
    logits, *rest = vars(reading).values()
    return torch.tensor(np.append(logits, rest)).float()


def _unpacked(row: Tensor) -> Reading:
    return Reading(row[:-OTHER_FIELDS].numpy(), *row[-OTHER_FIELDS:].tolist())


def widened(
    by_class: Tensor, count: int, behind: int = 1, offset: float = NEW_CLASS_LOGIT
) -> Tensor:
    """With `count` new rice classes on the last axis, ahead of the `behind` other columns."""
    rice, rest = by_class[..., :-behind], by_class[..., -behind:]
    new = (rice.mean(-1, keepdim=True) + offset).expand(*rice.shape[:-1], count)
    return torch.cat([rice, new, rest], -1)
