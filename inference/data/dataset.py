"""Labelled photos on disk: `photos.csv` with an optional `boxes.json`, or one folder a label."""

import csv
import hashlib
import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel

from inference.errors import InputError
from inference.files import visible_files
from inference.labels import HEALTHY, NOT_RICE, canonical_label

SPLITS = ("train", "val", "test")
_SPLIT_SPELLINGS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}


@dataclass(frozen=True)
class LabelledBox:
    label: str
    corners: tuple[float, float, float, float]
    """Left, top, right and bottom, as shares of the photo's width and height."""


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


def read_dataset(folder: Path, unsplit_as: str | None = None) -> list[Sample]:
    """Photos with no stated split go to `unsplit_as`, or else to `train` and `val` by group."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    table = folder / "photos.csv"
    samples = list(_from_table(table) if table.exists() else _from_folders(folder))
    if not samples:
        raise InputError(
            f"{folder} has neither a photos.csv nor a folder of photos for each label."
        )
    boxes = _read_boxes(folder / "boxes.json")
    return [
        replace(
            sample,
            split=sample.split or unsplit_as or _drawn_split(sample.group),
            boxes=tuple(boxes.get(sample.name, ())),
        )
        for sample in samples
    ]


def one_a_scene(samples: Iterable[Sample]) -> list[Sample]:
    """Or a scene that was shot thirty times would count thirty times."""
    return list({(sample.group, sample.label): sample for sample in samples}.values())


def read_separated(folder: Path) -> frozenset[str]:
    """The labels whose symptoms `classes.toml` asks to be trained as classes of their own."""
    path = folder / "classes.toml"
    try:
        content = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
        return frozenset(map(canonical_label, _ClassConfiguration.model_validate(content).separate))
    except ValueError as error:
        raise InputError(f'{path} must hold a line like: separate = ["stem_borer"]') from error


class _ClassConfiguration(BaseModel, extra="forbid"):
    separate: list[str] = []


def _from_table(table: Path) -> Iterator[Sample]:
    try:
        lines = table.read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise InputError(f"{table} is not UTF-8. Save it as CSV UTF-8.") from error
    rows = csv.reader(lines, delimiter=max(",;\t", key="".join(lines[:1]).count))
    header = [cell.strip().lower() for cell in next(rows, [])]
    if not {"file", "label"} <= set(header):
        raise InputError(f"The first line of {table} must name the columns file and label.")
    for cells in rows:
        row = defaultdict(str, zip(header, map(str.strip, cells), strict=False))
        if not any(row.values()):
            continue
        place, name = f"{table}, line {rows.line_num}", row["file"].replace("\\", "/")
        split = _split_named(row["split"])
        if not (table.parent / name).is_file():
            raise InputError(f"{place}: there is no file {name!r}.")
        if not row["label"]:
            raise InputError(f"{place}: the label is empty.")
        if row["split"] and not split:
            raise InputError(f"{place}: the split {row['split']!r} is not train, val or test.")
        source, label = row["source"] or "own", canonical_label(row["label"])
        group, symptom = row["group"] or name, canonical_label(row["symptom"])
        yield Sample(table.parent / name, name, label, source, group, split, symptom=symptom)


def _from_folders(folder: Path) -> Iterator[Sample]:
    """`LABEL/photo` or `SPLIT/LABEL/photo`."""
    for path in visible_files(folder):
        name = path.relative_to(folder)
        split = _split_named(name.parts[0])
        parts = name.parts[bool(split) :]
        if len(parts) > 1 and not re.search(r"\.(txt|json|xml|csv|md)$", path.name, re.I):
            copies = hashlib.sha256(path.read_bytes()).hexdigest()
            yield Sample(path, name.as_posix(), canonical_label(parts[0]), "own", copies, split)


def _read_boxes(path: Path) -> dict[str, list[LabelledBox]]:
    boxes: dict[str, list[LabelledBox]] = defaultdict(list)
    if not path.exists():
        return boxes
    try:
        coco = json.loads(path.read_bytes())
        images = {image["id"]: image for image in coco["images"]}
        labels = {kind["id"]: canonical_label(kind["name"]) for kind in coco["categories"]}
        for mark in coco["annotations"]:
            image = images[mark["image_id"]]
            (x, y, across, down), width, height = mark["bbox"], image["width"], image["height"]
            corners = (x / width, y / height, (x + across) / width, (y + down) / height)
            boxes[image["file_name"]].append(LabelledBox(labels[mark["category_id"]], corners))
    except (ValueError, KeyError, TypeError, ZeroDivisionError) as error:
        raise InputError(f"{path} is not a COCO file of boxes: {error!r}.") from error
    return boxes


def _split_named(text: str) -> str:
    split = _SPLIT_SPELLINGS.get(text.lower(), text.lower())
    return split if split in SPLITS else ""


def _drawn_split(group: str) -> str:
    return "val" if hashlib.sha256(group.encode()).digest()[0] % 6 == 0 else "train"
