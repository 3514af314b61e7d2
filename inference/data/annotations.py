"""Reads boxes as labelling tools write them: COCO, Pascal VOC, CVAT and LabelMe."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

from globox import BoundingBox, ParsingError

from inference.data.listing import Listing
from inference.data.samples import Corners
from inference.errors import InputError


@dataclass
class Annotation:
    """One photo's boxes, as a file states them."""

    file: str
    photo_names: tuple[str, ...]
    """What the photo may be called, the likeliest first."""
    size: tuple[float, float] | None
    """The photo's width and height, if the file gives them."""
    boxes: list[tuple[str, Corners]] = field(default_factory=list)
    in_shares: bool = False
    """Else the corners are in pixels."""


@contextmanager
def parsing(place: str, kind: str) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise InputError(f"{place} is not {kind}: {error} is missing.") from error
    # globox checks a box's corners with assertions, and XML's errors are syntax errors.
    except (ValueError, TypeError, AssertionError, SyntaxError, ParsingError) as error:
        raise InputError(f"{place} is not {kind}: {error}") from error


def read_json(listing: Listing, file: str) -> list[Annotation] | None:
    """None if it is no format of ours."""
    text = listing.text(file)
    if ('"annotations"' in text and '"images"' in text) or file.endswith("boxes.json"):
        with parsing(file, "a COCO file of boxes"):
            return _coco(file, json.loads(text))
    if '"shapes"' in text:
        with parsing(file, "a LabelMe file of boxes"):
            return [_labelme(file, json.loads(text))]
    return None


def read_xml(listing: Listing, file: str) -> list[Annotation] | None:
    """None if it is no format of ours."""
    text = listing.text(file)
    if "<annotation" not in text:
        return None
    with parsing(file, "a Pascal VOC or CVAT file of boxes"):
        root = ElementTree.fromstring(text.lstrip())
        if root.tag == "annotation":
            return [_voc(file, root)]
        return [_cvat(file, image) for image in root.iter("image")] or None


def stated_size(width: Any, height: Any) -> tuple[float, float] | None:
    """Some tools write 0 or nothing for a size that they do not know."""
    size = float(width or 0), float(height or 0)
    return size if min(size) > 0 else None


def _coco(file: str, coco: Any) -> list[Annotation]:
    labels = {str(kind["id"]): str(kind["name"]) for kind in coco["categories"]}
    photos = {
        str(x["id"]): Annotation(
            file, (str(x["file_name"]),), stated_size(dict(x).get("width"), x.get("height"))
        )
        for x in coco["images"]
    }
    if len(photos) < len(coco["images"]):
        raise ValueError("two images have the same id.")
    for mark in coco["annotations"]:
        left, top, width, height = map(float, mark["bbox"])
        box = labels[str(mark["category_id"])], (left, top, left + width, top + height)
        photos[str(mark["image_id"])].boxes.append(box)
    return list(photos.values())


def _labelme(file: str, content: Any) -> Annotation:
    shapes = [_circle_as_corners(dict(shape)) for shape in content["shapes"]]
    return Annotation(
        file,
        _beside(file, content.get("imagePath")),
        stated_size(content.get("imageWidth"), content.get("imageHeight")),
        [(box.label, box.ltrb) for box in map(BoundingBox.from_labelme, shapes)],
    )


def _circle_as_corners(shape: dict[str, Any]) -> dict[str, Any]:
    """LabelMe gives a circle as its centre and one point on it."""
    if shape.get("shape_type") != "circle":
        return shape
    (x, y), (edge_x, edge_y) = shape["points"]
    radius = abs(complex(edge_x - x, edge_y - y))
    return shape | {"points": [(x - radius, y - radius), (x + radius, y + radius)]}


def _voc(file: str, root: ElementTree.Element) -> Annotation:
    return Annotation(
        file,
        _beside(file, root.findtext("filename")),
        stated_size(root.findtext("size/width"), root.findtext("size/height")),
        [(box.label, box.ltrb) for box in map(BoundingBox.from_xml, root.findall("object"))],
    )


def _cvat(file: str, image: ElementTree.Element) -> Annotation:
    boxes = list(map(BoundingBox.from_cvat, image.findall("box")))
    for shape in image:
        if shape.tag == "polygon":
            points = [tuple(map(float, x.split(","))) for x in shape.attrib["points"].split(";")]
            boxes.append(BoundingBox.from_labelme({"label": shape.get("label"), "points": points}))
        elif shape.tag not in ("box", "tag"):
            raise ValueError(f"it has a {shape.tag}, and only boxes and polygons are read.")
    size = stated_size(image.get("width"), image.get("height"))
    return Annotation(file, (image.attrib["name"],), size, [(x.label, x.ltrb) for x in boxes])


def _beside(file: str, stated: str | None) -> tuple[str, ...]:
    """People rename a photo together with its file of boxes, which keeps the old name inside."""
    if not stated:
        return (file,)
    path, inside = PurePosixPath(file), PurePosixPath(stated.replace("\\", "/"))
    by_stated = str(path.parent / inside.name)
    return (by_stated,) if inside.stem == path.stem else (file, by_stated)
