"""The views that a detector trains on, and how often each is drawn."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from inference.data.dataset import Sample
from inference.errors import InputError
from inference.labels import NOT_RICE
from inference.training.views import View, mixed_views, single_label_views

HEALTHY_SHARE, NOT_RICE_SHARE = 0.14, 0.03


def training_views(samples: Sequence[Sample]) -> list[View]:
    """Views of the boxed `train` photos, and of lesion-free ones as background."""
    training = [sample for sample in samples if sample.split == "train"]
    if not any(sample.boxes for sample in training):
        raise InputError("No `train` photo has boxes. The detector needs a COCO boxes.json.")
    views = single_label_views(training) + mixed_views(training)
    # Background is drawn so seldom that a third of its views is plenty.
    background = [view for view in views if view.sample.lesion_free][::3]
    return [view for view in views if view.sample.boxes] + background


def balanced_chances(views: Sequence[View]) -> NDArray[np.float64]:
    """Rare diseases are drawn more often than their share, and background a fixed share."""
    labels = np.array([view.sample.label for view in views])
    free = np.array([view.sample.lesion_free for view in views])
    counts = Counter(labels.tolist())
    chances = np.array([counts[label] ** -0.5 for label in labels.tolist()])
    for kind, share in (
        (~free, 1 - HEALTHY_SHARE - NOT_RICE_SHARE),
        (free & (labels != NOT_RICE), HEALTHY_SHARE),
        (labels == NOT_RICE, NOT_RICE_SHARE),
    ):
        chances[kind] *= share / max(chances[kind].sum(), 1e-9)
    return chances
