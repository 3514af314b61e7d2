"""Rescores the detector's boxes by what the classifier sees around each."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from inference.labels import HEALTHY
from inference.models.classifier.model import Classifier
from inference.models.classifier.network import Activations

if TYPE_CHECKING:  # Photos need not wait for torchvision.
    from inference.models.detector.model import Detections

CLASSIFIER_WEIGHT = 0.75
"""The weight of the classifier's choice of class for a box, against the detector's 1."""


def rescored(
    found: "Detections", labels: Sequence[str], classifier: Classifier, activations: Activations
) -> "Detections":
    """`labels` are the detector's. It gives every mark one of those, so a box is scored down
    where the classifier sees a healthy plant, or a disease that the detector was never taught.
    """
    known = classifier.card.labels
    # A lesion of a kind that the classifier lacks would look like some other disease to it.
    others = [x for x in known if x not in labels] if set(labels) <= set(known) else [HEALTHY]
    chances = classifier.around(activations, found.boxes, (*labels, *others))
    ours, theirs = np.split(chances, [len(labels)], axis=1)
    return found.reweighted(np.power(ours, CLASSIFIER_WEIGHT), (1 - theirs.sum(1)).clip(1e-6))
