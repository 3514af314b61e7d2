"""A labelled photo, as training, evaluation and imports take it."""

from dataclasses import dataclass
from pathlib import Path

from inference.labels import HEALTHY, NOT_RICE

Corners = tuple[float, float, float, float]
"""Left, top, right and bottom."""


@dataclass(frozen=True)
class LabelledBox:
    label: str
    corners: Corners
    """As shares of the upright photo's width and height."""


@dataclass(frozen=True)
class Sample:
    path: Path
    name: str
    label: str
    source: str
    group: str
    """Shots of one scene share a group, and a group stays in one split."""
    split: str
    boxes: tuple[LabelledBox, ...] = ()
    symptom: str = ""
    """A finer class within the label, if the data has one."""

    @property
    def lesion_free(self) -> bool:
        return self.label in (HEALTHY, NOT_RICE)
