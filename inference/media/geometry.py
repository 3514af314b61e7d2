"""Arithmetic on arrays of boxes, whose last axis is left, top, right and bottom."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]
REPEAT = 0.5
"""Two boxes that coincide more than this mark the same lesion."""


def area(boxes: Floats) -> Floats:
    sides = (boxes[..., 2:] - boxes[..., :2]).clip(0)
    return np.asarray(sides[..., 0] * sides[..., 1])


def overlap(first: Floats, second: Floats) -> Floats:
    corners = (
        np.maximum(first[..., :2], second[..., :2]),
        np.minimum(first[..., 2:], second[..., 2:]),
    )
    return area(np.concatenate(corners, axis=-1))


def iou(first: Floats, second: Floats) -> Floats:
    shared = overlap(first, second)
    return np.asarray(shared / (area(first) + area(second) - shared + 1e-9))


def share_inside(boxes: Floats, outer: Floats) -> Floats:
    return np.asarray(overlap(boxes, outer) / (area(boxes) + 1e-9))


def nesting(first: Floats, second: Floats) -> Floats:
    """The share of the smaller box that lies in the other."""
    return np.asarray(overlap(first, second) / (np.minimum(area(first), area(second)) + 1e-9))


def moved(boxes: Floats, similarity: Floats) -> Floats:
    """Boxes keep their shape under a 2 by 3 shift, turn and zoom; only their centres turn."""
    centres = (boxes[..., :2] + boxes[..., 2:]) / 2 @ similarity[:, :2].T + similarity[:, 2]
    reach = (boxes[..., 2:] - boxes[..., :2]) / 2 * np.hypot(*similarity[0, :2])
    return np.concatenate([centres - reach, centres + reach], axis=-1)
