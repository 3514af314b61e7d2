"""What a set cannot say for itself: from its `classes.toml`, or from whoever imports it."""

import tomllib

from pydantic import BaseModel

from inference.data.listing import Listing
from inference.data.placing import BoxesOn
from inference.errors import InputError


class Choices(BaseModel, frozen=True, extra="forbid"):
    names: dict[str, str] = {}
    """The set's names for classes, and the label that each means."""
    boxes_on: BoxesOn | None = None
    separate: list[str] = []
    """The labels whose symptoms are trained as classes of their own."""


def read_choices(listing: Listing) -> Choices:
    files = [x for x in listing.texts if x.rpartition("/")[2] == "classes.toml"]
    if not files:
        return Choices()
    file = min(files, key=len)
    try:
        return Choices.model_validate(tomllib.loads(listing.text(file)))
    except ValueError as error:
        raise InputError(
            f'{file} may hold only lines like separate = ["stem_borer"], boxes_on = "stored" '
            'and names.blight = "bacterial_leaf_blight".'
        ) from error
