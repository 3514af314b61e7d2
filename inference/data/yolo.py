"""Reads YOLO's text files of boxes or outlines, and the list that names their classes."""

import posixpath
import re
from collections.abc import Iterator

import yaml
from globox import BoundingBox

from inference.data.annotations import Annotation, parsing
from inference.data.listing import Listing
from inference.data.remarks import Remarks
from inference.errors import InputError

_LINE = re.compile(r"^[ \t]*\d+(\.0*)?([ \t]+[-+\d.,e]+){4}", re.MULTILINE)
_CLASS_LISTS = re.compile(r"(.*/)?(_?classes\.txt|labels\.txt|.*\.names|.*\.labels)", re.IGNORECASE)


def read_yolo(listing: Listing, notes: Remarks) -> Iterator[Annotation]:
    lists = dict(_class_lists(listing))
    for file in listing.texts_ending(".txt"):
        if file in lists:
            continue
        text = listing.text(file)
        if _LINE.search(text):
            nearest = max(lists, key=lambda x: len(posixpath.commonpath([x, file])), default="")
            yield _annotation(file, text, lists.get(nearest, {}))
        elif text.strip() and listing.find(file, file):
            notes.add("Not read, as it has no line like a YOLO box", file)


def _annotation(file: str, text: str, classes: dict[int, str]) -> Annotation:
    annotation = Annotation(file, (file,), None, in_shares=True)
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip():
            continue
        with parsing(f"{file}, line {number}", "a YOLO box"):
            read = BoundingBox.from_yolo_seg if len(line.split()) > 6 else BoundingBox.from_yolo_v5
            # Some Windows tools write the decimal comma of their locale.
            box = read(line.replace(",", "."), image_size=(1, 1))
            index = int(box.label.partition(".")[0])
            if classes and index not in classes:
                raise ValueError(f"the list of names has no class {index}.")
        annotation.boxes.append((classes.get(index, f"class_{index}"), box.ltrb))
    return annotation


def _class_lists(listing: Listing) -> Iterator[tuple[str, dict[int, str]]]:
    for file in listing.texts_ending(".yaml", ".yml"):
        try:
            # BaseLoader builds only text, so a class called "no" stays one.
            content = yaml.load(listing.text(file), yaml.BaseLoader)
        except yaml.YAMLError as error:
            raise InputError(f"{file} is not YAML: {error}") from error
        if isinstance(content, dict) and isinstance(names := content.get("names"), dict | list):
            with parsing(file, "a list of YOLO classes"):
                pairs = names.items() if isinstance(names, dict) else enumerate(names)
                yield file, {int(index): str(name) for index, name in pairs}
    for file in filter(_CLASS_LISTS.fullmatch, listing.texts):
        yield file, dict(enumerate(map(str.strip, listing.text(file).strip().splitlines())))
