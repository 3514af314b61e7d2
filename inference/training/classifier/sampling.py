"""How often each training photo is drawn."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from inference.data.dataset import Sample
from inference.labels import NOT_RICE

NOT_RICE_WEIGHT = 1.5
"""Not-rice is drawn more often than its size says, as it covers many kinds of picture."""


def sampling_chances(samples: Sequence[Sample]) -> NDArray[np.float64]:
    """Square-root sampling: each label of each source is drawn by the root of its size."""
    kinds = [(x.label, "" if x.label == NOT_RICE else x.source) for x in samples]
    _, kind, counts = np.unique(kinds, axis=0, return_inverse=True, return_counts=True)
    shots = Counter(sample.group for sample in samples)
    # Likewise for each scene, as thirty shots of one teach little more than a few.
    within = np.array([shots[sample.group] for sample in samples]) ** -0.5
    chances = within / np.bincount(kind, within)[kind] * counts[kind] ** 0.5
    chances[[label == NOT_RICE for label, _ in kinds]] *= NOT_RICE_WEIGHT
    return np.asarray(chances / chances.sum())
