"""Joins what a set's tables, annotations and folders say into one sample for each photo."""

import hashlib
import posixpath
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from inference.data.annotations import Annotation
from inference.data.choices import Choices, read_choices
from inference.data.folders import folder_labels, listed_splits, split_of
from inference.data.listing import Listing
from inference.data.names import SKIP, UNLABELLED, Names, split_named, symptom_named
from inference.data.placing import BoxesOn, Shape, find_boxes_on, placed
from inference.data.remarks import Remarks
from inference.data.samples import LabelledBox, Sample
from inference.data.statements import Statements
from inference.data.tables import Row
from inference.errors import InputError
from inference.labels import HEALTHY, NOT_RICE, canonical_label

_NO_LESION = (HEALTHY, NOT_RICE)


@dataclass(frozen=True)
class Reading:
    samples: list[Sample]
    """Their split is empty where the set states none."""
    renamed: dict[str, str]
    """The set's names that were read as another label."""
    notes: Remarks
    """What was left out by design."""
    problems: Remarks
    """What was left out because something is wrong with it."""


def read(listing: Listing, choices: Choices, labels: Collection[str] = ()) -> Reading:
    """`labels` are known besides the model's. `choices` overrule the set's own."""
    own = read_choices(listing)
    names = Names({label: label for label in labels} | own.names | choices.names)
    reader = _Reader(listing, names, choices.boxes_on or own.boxes_on)
    samples = reader.samples()
    if not samples:
        raise InputError(
            "\n".join(
                [
                    "No labelled photos were found. Give one folder a label, a photos.csv, or "
                    "photos with their YOLO, COCO or Pascal VOC files.",
                    *reader.problems.lines(),
                    *reader.notes.lines(),
                ]
            )
        )
    return Reading(samples, names.renamed, reader.notes, reader.problems)


class _Reader:
    def __init__(self, listing: Listing, names: Names, boxes_on: BoxesOn | None) -> None:
        self.notes, self.problems = Remarks(), Remarks()
        self._listing, self._names = listing, names
        self._stated = Statements(listing, self.notes, self.problems)
        own_table = self._stated.has_own_table
        self._photos = list(self._stated.rows if own_table else listing.photos)
        self._folders = {} if own_table else self._label_folders()
        self._splits = {} if own_table else self._stated_splits()
        self._shapes = self._shapes_of_boxed()
        self._boxes_on = boxes_on or find_boxes_on(
            (photo, shape, self._stated.annotations[photo][0])
            for photo, shape in self._shapes.items()
        )

    def samples(self) -> list[Sample]:
        for photo in sorted({*self._listing.photos} - {*self._photos}):
            self.notes.add("Photos left out, as photos.csv does not list them", photo)
        for other in self._listing.others:
            self.notes.add("Files left out, as they are not photos", other)
        samples = []
        for photo in self._photos:
            try:
                if sample := self._sample(photo):
                    samples.append(sample)
            except InputError as error:
                self.problems.add("Photos left out", f"{photo}: {error}")
        return samples

    def _label_folders(self) -> dict[str, str]:
        photos, files = list(self._listing.photos), self._stated.files()
        if not files:
            return folder_labels(photos, self._names, self.notes)
        # The folder around both the photos and their labels names the set, even if it is "Blast".
        around = posixpath.commonpath([posixpath.join("/", x) for x in (*photos, *files.values())])
        inner = {posixpath.relpath(posixpath.join("/", x), around): x for x in photos}
        folders = folder_labels(inner, self._names, self.notes)
        # Folders such as "batch 1" are no labels, unless some of them are.
        classes = set(map(canonical_label, self._stated.class_names()))
        if any(self._names.known(x) or canonical_label(x) in classes for x in {*folders.values()}):
            return {inner[name]: folder for name, folder in folders.items()}
        return {}

    def _stated_splits(self) -> dict[str, str]:
        """A file such as test.csv or instances_val.json names the split of its photos."""
        files, listed = self._stated.files(), listed_splits(self._listing)
        return {
            x: split_of(x) or listed.get(x) or split_named(PurePosixPath(files.get(x, "")).stem)
            for x in self._photos
        }

    def _shapes_of_boxed(self) -> dict[str, Shape]:
        shapes = {x: Shape.of(self._listing.folder / x) for x in self._stated.annotations}
        return {photo: shape for photo, shape in shapes.items() if shape}

    def _sample(self, photo: str) -> Sample | None:
        rows, path = self._stated.rows.get(photo, []), self._listing.folder / photo
        boxes = self._boxes(photo, self._stated.annotations.get(photo, []))
        name = self._class_name(photo, rows, boxes)
        if name is None:
            return None
        if (label := self._names.label(name)) == SKIP:
            cause = "they have no label or box" if name == UNLABELLED else f"{name} is skipped"
            self.notes.add(f"Photos left out, as {cause}", photo)
            return None
        row = rows[0] if rows else Row("", 0, photo, ())
        # Roboflow names each altered copy of a photo NAME.rf.HASH.jpg.
        original, altered, _ = path.name.partition(".rf.")
        group = row.group or (original if altered else photo if rows else "")
        return Sample(
            path,
            photo,
            label,
            row.source or "own",
            group or hashlib.sha256(path.read_bytes()).hexdigest(),
            row.split or self._splits.get(photo, ""),
            tuple(box for box in boxes if self._is_lesion(photo, box)),
            canonical_label(row.symptom) or symptom_named(name, label),
        )

    def _class_name(
        self, photo: str, rows: Sequence[Row], boxes: Sequence[LabelledBox]
    ) -> str | None:
        """By a table, else by its folder, else by its boxes. None if it has several."""
        stated = [name for row in rows for name in row.labels if name != UNLABELLED]
        folder = self._folders.get(photo, "")
        if self._names.known(folder) and all(map(self._names.known, stated)):
            stated.append(folder)
        by_label = {self._names.label(name): name for name in reversed(stated)}
        if len(by_label) > 1:
            self.notes.add("Photos left out, as they have several labels", photo)
            return None
        return next(iter(by_label.values()), folder) or _main_label(boxes)

    def _boxes(self, photo: str, annotations: Sequence[Annotation]) -> list[LabelledBox]:
        if not annotations:
            return []
        first, *others = annotations
        for other in others:  # A set often comes in two formats at once.
            if other.file == first.file or len(other.boxes) != len(first.boxes):
                raise InputError(f"it is given different boxes in {first.file} and {other.file}")
        if photo not in self._shapes:
            raise InputError("it is damaged")
        corners = placed(first, self._shapes[photo], self._boxes_on)
        labels = (self._names.label(name) for name, _ in first.boxes)
        return list(map(LabelledBox, labels, corners))

    def _is_lesion(self, photo: str, box: LabelledBox) -> bool:
        if box.label == SKIP:
            self.notes.add("Boxes left out, as their name is skipped", photo)
        elif box.label in _NO_LESION:
            self.notes.add(f"Boxes left out, as {box.label} is no lesion", photo)
        elif not _area(box):
            self.notes.add("Boxes left out, as they have no area", photo)
        else:
            return True
        return False


def _main_label(boxes: Sequence[LabelledBox]) -> str:
    """The problem whose boxes cover most. Healthy leaves beside it do not count."""
    areas: dict[str, float] = defaultdict(float)
    for box in boxes:
        areas[box.label] += _area(box)
    return max(areas, key=lambda x: (x != SKIP, x not in _NO_LESION, areas[x]), default=UNLABELLED)


def _area(box: LabelledBox) -> float:
    left, top, right, bottom = box.corners
    return (right - left) * (bottom - top)
