"""Gathers what a set's tables and annotation files state, under the photo that each means."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from inference.data.annotations import Annotation, read_json, read_xml
from inference.data.listing import Listing
from inference.data.remarks import Remarks
from inference.data.tables import Row, is_own_table, read_table
from inference.data.yolo import read_yolo
from inference.errors import InputError


class Statements:
    def __init__(self, listing: Listing, notes: Remarks, problems: Remarks) -> None:
        self._listing, self._problems = listing, problems
        self.rows: dict[str, list[Row]] = defaultdict(list)
        self.annotations: dict[str, list[Annotation]] = defaultdict(list)
        tables = listing.texts_ending(".csv", ".tsv")
        own = list(filter(is_own_table, tables))
        self.has_own_table = bool(own)
        """Then that alone lists the photos."""
        annotations = list(read_yolo(listing, notes))
        # Kaggle's sample_submission.csv has made-up labels for the test photos.
        for file in own or [x for x in tables if "submission" not in x.lower()]:
            if table := read_table(listing, file):
                self._add_rows(table.rows)
                annotations += table.annotations
            else:
                notes.add("Not read, as no header names a column of files and one of labels", file)
        for ending, read in ((".json", read_json), (".xml", read_xml)):
            for file in listing.texts_ending(ending):
                if (found := read(listing, file)) is not None:
                    annotations += found
                elif PurePosixPath(file).name != "notes.json":  # Label Studio's, beside YOLO.
                    notes.add("Not read, as it is not COCO, LabelMe, Pascal VOC or CVAT", file)
        self._add_annotations([x for x in annotations if x.boxes])

    def files(self) -> dict[str, str]:
        """The file that labels each photo."""
        boxed = {photo: annotations[0].file for photo, annotations in self.annotations.items()}
        return boxed | {photo: rows[0].table for photo, rows in self.rows.items()}

    def class_names(self) -> set[str]:
        of_rows = {name for rows in self.rows.values() for row in rows for name in row.labels}
        return of_rows | {name for xs in self.annotations.values() for name, _ in xs[0].boxes}

    def _add_rows(self, rows: Sequence[Row]) -> None:
        for row in rows:
            self._listing.admit(row.file, row.table)
            try:
                self.rows[self._photo([row.file], row.table, row.labels)].append(row)
            except InputError as error:
                if is_own_table(row.table):
                    raise InputError(f"{row.place}: {error}.") from error
                self._problems.add("Rows left out", f"{row.place}: {error}")

    def _add_annotations(self, annotations: Sequence[Annotation]) -> None:
        faults = []
        for new in annotations:
            try:
                photo = self._photo(new.photo_names, new.file, [label for label, _ in new.boxes])
            except InputError as error:
                faults.append(f"{new.file}: {error}")
                continue
            for earlier in self.annotations[photo]:
                if (earlier.file, earlier.photo_names) == (new.file, new.photo_names):
                    earlier.boxes += new.boxes
                    break
            else:
                self.annotations[photo].append(new)
        if faults and not self.annotations:
            raise InputError(f"None of the boxes could be matched to a photo. {faults[0]}.")
        for fault in faults:
            self._problems.add("Boxes left out", fault)

    def _photo(self, names: Sequence[str], file: str, labels: Collection[str]) -> str:
        for name in names:
            match self._listing.find(name, file, labels):
                case [photo]:
                    return photo
                case [one, other, *_]:
                    raise InputError(f"{name!r} could be {one} or {other}")
        if names[-1] == file:
            raise InputError("there is no photo of that name")
        raise InputError(f"there is no file {names[-1]!r}")
