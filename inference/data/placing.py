"""Puts a file's boxes on the upright photo, whichever way up the tool showed it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from PIL import ExifTags, Image

from inference.data.annotations import Annotation
from inference.data.samples import Corners
from inference.errors import InputError
from inference.media.photos import PHOTO_FORMATS

Size = tuple[float, float]
_SHAPE_TOLERANCE = 0.02
_MOST_OVERHANG = 0.1
"""A box may reach this share of a side past the photo's edge, and is then cut to it."""
_TURNS = {
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}
"""For each EXIF orientation: whether to swap the axes, then mirror x, then mirror y."""


class BoxesOn(StrEnum):
    """How the labelling tool showed photos that have an EXIF turn."""

    UPRIGHT = "upright"
    STORED = "stored"


@dataclass(frozen=True)
class Shape:
    stored: Size
    orientation: int

    @classmethod
    def of(cls, path: Path) -> "Shape | None":
        """From the header alone. None if that is damaged."""
        try:
            with Image.open(path, formats=PHOTO_FORMATS) as image:
                return cls(image.size, image.getexif().get(ExifTags.Base.Orientation, 1))
        except (OSError, ValueError, EOFError, SyntaxError):
            return None

    @property
    def upright(self) -> Size:
        swapped = self.orientation in _TURNS and _TURNS[self.orientation][0]
        return self.stored[::-1] if swapped else self.stored


def find_boxes_on(photos: Iterable[tuple[str, Shape, Annotation]]) -> BoxesOn:
    """Upright, unless a file gives a turned photo its stored size.

    Tools that ignore the turn do that, but so does Label Studio, whose boxes are upright. One tool
    made the whole set, so any box that fits only one way decides for all.
    """
    possible, doubt = set(BoxesOn), ""
    for name, shape, annotation in photos:
        size = annotation.size
        if size and _same_shape(size, shape.stored) and not _same_shape(size, shape.upright):
            doubt = doubt or (
                f"{annotation.file} gives {name} the size {_spelt(size)}, but its EXIF turn "
                f"makes it {_spelt(shape.upright)}"
            )
            frames = {BoxesOn.STORED: size, BoxesOn.UPRIGHT: size[::-1]}
            fitting = {way for way, frame in frames.items() if _fit(annotation, frame, 0.01)}
            possible &= fitting or possible
    if not doubt:
        return BoxesOn.UPRIGHT
    if len(possible) == 1:
        return possible.pop()
    raise InputError(
        f"{doubt}. With this mismatch of sizes, I cannot tell where its boxes belong. Did the "
        "labelling tool show the photo upright, or on its side as it is stored? Import it with "
        '--boxes-on upright or --boxes-on stored, or put boxes_on = "stored" or "upright" in '
        "classes.toml."
    )


def placed(annotation: Annotation, shape: Shape, boxes_on: BoxesOn) -> list[Corners]:
    """Each box's corners, as shares of the upright photo."""
    stored = boxes_on == BoxesOn.STORED
    shown = shape.stored if stored else shape.upright
    frame = (1, 1) if annotation.in_shares else annotation.size or shown
    if annotation.size and not _same_shape(frame, shown):
        if shape.stored == shape.upright or not _same_shape(frame[::-1], shown):
            raise InputError(
                f"it is {_spelt(shape.upright)}, but {annotation.file} gives it the size "
                f"{_spelt(frame)}"
            )
        # An upright size proves upright boxes. A stored one is only Label Studio's slip.
        frame, stored = frame if stored else frame[::-1], False
    if not _fit(annotation, frame, _MOST_OVERHANG):
        raise InputError(f"a box in {annotation.file} lies outside it")
    turn = _TURNS.get(shape.orientation) if stored else None
    return [_as_shares(x, frame, *turn or (False, False, False)) for _, x in annotation.boxes]


def _as_shares(box: Corners, frame: Size, swap: bool, mirror_x: bool, mirror_y: bool) -> Corners:
    xs, ys = ([min(max(x / frame[axis], 0), 1) for x in box[axis::2]] for axis in (0, 1))
    if swap:
        xs, ys = ys, xs
    left, right = sorted(1 - x if mirror_x else x for x in xs)
    top, bottom = sorted(1 - y if mirror_y else y for y in ys)
    return left, top, right, bottom


def _fit(annotation: Annotation, frame: Size, overhang: float) -> bool:
    return all(
        -overhang <= value / side <= 1 + overhang
        for _, corners in annotation.boxes
        for value, side in zip(corners, frame * 2, strict=True)
    )


def _same_shape(one: Size, other: Size) -> bool:
    """A photo may have been scaled since it was labelled."""
    return math.isclose(one[0] / one[1], other[0] / other[1], rel_tol=_SHAPE_TOLERANCE)


def _spelt(size: Size) -> str:
    return f"{size[0]:g} × {size[1]:g}"
