"""Writes the files behind /export and the admins' table of cases."""

import csv
import json
import zipfile
from dataclasses import asdict
from io import StringIO
from pathlib import Path
from typing import TextIO

from sqlite_utils import Database

from bot.chat.messages import Attachment
from storage import cases, farmers, feedback, fields, scans, tallies
from storage.media import Media

PART_BYTES = 48 * 10**6
"""Telegram takes documents of up to 50 MB."""


def farmers_data(db: Database, media: Media, farmer_id: int) -> list[Attachment]:
    """Zip files: the first has `cases.csv` and `data.json`, and pictures fill each in turn."""
    table, records, files = StringIO(), [], list[tuple[Path, str]]()
    _write_table(db, farmer_id, table)
    for case in reversed(cases.latest(db, farmer_id)):
        scanned = scans.of_case(db, case.id)
        said = [asdict(entry) for entry in feedback.of_case(db, case.id)]
        results = [scan.result for scan in scanned]
        records.append(asdict(case) | {"answer": results, "feedback": said})
        for scan in scanned:
            files += [
                (path, f"media/case-{case.id}-scan-{scan.id}{''.join(path.suffixes)}")
                for path in media.files(scan.stem)
            ]
    everything = {
        "farmer": asdict(farmers.get(db, farmer_id)),
        "fields": [asdict(field) for field in fields.of_farmer(db, farmer_id)],
        "cases": records,
    }

    names = [media.new_stem(farmer_id) + ".zip"]
    with zipfile.ZipFile(media.path(names[0]), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("cases.csv", table.getvalue().encode("utf-8-sig"))
        archive.writestr("data.json", json.dumps(everything, ensure_ascii=False))
    size = media.path(names[0]).stat().st_size
    parts: list[list[tuple[Path, str]]] = [[]]
    for path, name in files:
        if (size := size + path.stat().st_size) > PART_BYTES:
            parts.append([])
            names.append(media.new_stem(farmer_id) + ".zip")
            size = path.stat().st_size
        parts[-1].append((path, name))
    for stored_as, part in zip(names, parts, strict=True):
        with zipfile.ZipFile(media.path(stored_as), "a") as archive:
            for path, name in part:
                archive.write(path, name)
    return [
        Attachment(kind="file", name=name, save_as=f"paddyscan-{number}.zip", temporary=True)
        for number, name in enumerate(names, 1)
    ]


def all_cases(db: Database, media: Media, admin_id: int) -> list[Attachment]:
    name, save_as = media.new_stem(admin_id) + ".csv", "cases.csv"
    path = media.path(name)
    # Without the byte-order mark, Excel garbles names in other scripts.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        _write_table(db, None, file)
    if path.stat().st_size > PART_BYTES:
        name += ".zip"
        with zipfile.ZipFile(media.path(name), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(path, save_as)
        path.unlink()
        save_as = "cases.zip"
    return [Attachment(kind="file", name=name, save_as=save_as, temporary=True)]


def inert(cell: object) -> object:
    """Keeps a spreadsheet from running typed text as a formula."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return f"'{cell}" if risky else cell


def _write_table(db: Database, farmer_id: int | None, file: TextIO) -> None:
    # Quoting all text keeps it in one cell where a spreadsheet splits on semicolons.
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(tallies.CASE_COLUMNS)
    writer.writerows(map(inert, row) for row in tallies.case_rows(db, farmer_id))
