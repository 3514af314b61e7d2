"""Reads labels and boxes from a CSV file, as spreadsheets and data sites save it."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from inference.data.annotations import Annotation, parsing, stated_size
from inference.data.listing import Listing
from inference.data.names import UNLABELLED, split_named
from inference.errors import InputError

OWN_TABLE = "photos.csv"
_MOST_TITLE_LINES = 30
_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_SPELLINGS = {
    "file": ("file", "filename", "filepath", "path", "imagepath", "image", "imagename", "imageid"),
    "label": ("label", "labels", "class", "classname", "disease", "category", "choice"),
}


@dataclass(frozen=True)
class Row:
    table: str
    line: int
    file: str
    labels: tuple[str, ...]
    split: str = ""
    source: str = ""
    group: str = ""
    symptom: str = ""

    @property
    def place(self) -> str:
        return f"{self.table}, line {self.line}"


@dataclass
class Table:
    rows: list[Row] = field(default_factory=list)
    annotations: list[Annotation] = field(default_factory=list)


def is_own_table(file: str) -> bool:
    return file.lower().rpartition("/")[2] == OWN_TABLE


def read_table(listing: Listing, file: str) -> Table | None:
    """None if it has no columns for a photo and its label."""
    text, one_hot = listing.text(file), file.lower().endswith("_classes.csv")
    try:
        for delimiter in ",;\t|":
            lines = _lines(text, delimiter)
            # Excel's "sep=" line and any title come before the header.
            for _, header in islice(lines, _MOST_TITLE_LINES):
                columns = _columns(header)
                if "file" in columns and ("label" in columns or (one_hot and len(header) > 1)):
                    return _table(file, header, lines)
    except csv.Error as error:
        raise InputError(f"{file} is not a CSV file: {error}.") from error
    if is_own_table(file):
        raise InputError(f"{file} must have a header that names the columns file and label.")
    return None


def _lines(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        if any(cells := [cell.strip() for cell in cells]):
            yield reader.line_num, cells


def _columns(header: list[str]) -> list[str]:
    columns = [re.sub(r"[\s_-]", "", cell.lower()) for cell in header]
    for column, spellings in _SPELLINGS.items():
        if spelling := next((x for x in spellings if x in columns), None):
            columns[columns.index(spelling)] = column
    return columns


def _table(file: str, header: list[str], lines: Iterator[tuple[int, list[str]]]) -> Table:
    table, columns = Table(), _columns(header)
    for line, cells in lines:
        row, place = defaultdict(str, zip(columns, cells, strict=False)), f"{file}, line {line}"
        if cells == header:
            continue
        labels: tuple[str, ...] = (row["label"] or UNLABELLED,)
        if row["split"] and not split_named(row["split"]):
            raise InputError(f"{place}: the split {row['split']!r} is not train, val or test.")
        if "label" not in columns:  # Roboflow's _classes.csv has a column of 0 and 1 for each.
            with parsing(place, "a row of 0 and 1"):
                marks = zip(header, columns, cells, strict=False)
                marked = [name for name, x, cell in marks if x != "file" and _number(cell or "0")]
            labels = tuple(name for name in marked if name != "Unlabeled") or (UNLABELLED,)
        elif row["xmin"]:
            with parsing(place, "a box"):
                left, top, right, bottom = (_number(row[x]) for x in _CORNERS)
                size = stated_size(row["width"], row["height"])
            box = row["label"], (left, top, right, bottom)
            table.annotations.append(Annotation(file, (row["file"],), size, [box]))
            labels = (UNLABELLED,)  # The label is the box's.
        elif is_own_table(file) and not row["label"]:
            raise InputError(f"{place}: the label is empty.")
        details = split_named(row["split"]), row["source"], row["group"], row["symptom"]
        table.rows.append(Row(file, line, row["file"], labels, *details))
    return table


def _number(cell: str) -> float:
    return float(cell.replace(",", "."))
