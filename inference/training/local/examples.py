"""Local cases, and how far each may be trusted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from inference.data.dataset import LabelledBox

MOST_FROM_ONE_FARMER = 8.0
"""All of one farmer's taps weigh at most as much as this many reviewed cases."""
HELD_OUT_SHARE = 0.3


@dataclass(frozen=True)
class TrainingExample:
    key: str
    """Changes when the case's label does."""
    path: Path
    label: str
    trust: float
    """1 for a reviewed case, and less for a farmer's word."""
    farmer: int | None = None
    boxes: tuple[LabelledBox, ...] = ()

    @property
    def reviewed(self) -> bool:
        return self.trust >= 1


def weights_of(cases: Sequence[TrainingExample], repeats: NDArray[np.bool_]) -> NDArray[np.float64]:
    """`repeats` says which pairs are the same shot. Sending a photo again adds no weight."""
    reviewed = np.array([case.reviewed for case in cases])
    # A reviewed case outranks every tap on a copy of it.
    copies = repeats & (reviewed[:, None] == reviewed)
    overruled = ~reviewed & (repeats & reviewed).any(1)
    weights = np.array([case.trust for case in cases]) / copies.sum(1) * ~overruled
    totals: Counter[int | None] = Counter()
    for case, weight in zip(cases, weights, strict=True):
        totals[case.farmer] += 0 if case.reviewed else weight
    caps = [
        1 if x.reviewed else min(1, MOST_FROM_ONE_FARMER / max(totals[x.farmer], 1)) for x in cases
    ]
    return np.asarray(weights * caps)


def groups_of(cases: Sequence[TrainingExample], repeats: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Cases that must stay on one side of any split: one farmer's, and repeats of one shot."""
    farmers = np.array([np.nan if case.farmer is None else case.farmer for case in cases])
    return np.asarray(connected_components(repeats | (farmers[:, None] == farmers))[1])


def held_out_groups(groups: NDArray[np.int32], seen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which cases to judge on: whole groups, and none with a case that the live model has seen."""
    unseen = np.random.default_rng(0).permutation(np.setdiff1d(groups, groups[seen]))
    return np.isin(groups, unseen[: round(HELD_OUT_SHARE * len(set(groups)))])
