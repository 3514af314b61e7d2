"""Writes the files behind /export and the admins' table of cases."""

import csv
import json
import zipfile
from dataclasses import asdict
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from sqlite_utils import Database

from storage import events, farmers, personal_data, scans, tallies
from storage.media import Media

PART_BYTES = 48 * 10**6
"""Telegram takes documents of up to 50 MB."""


class Export(NamedTuple):
    name: str
    """In the media folder."""
    save_as: str


def farmers_data(db: Database, media: Media, farmer_id: int) -> list[Export]:
    """Zip files: the first has `cases.csv` and `data.json`, and pictures fill each in turn."""
    table, tables = StringIO(), personal_data.by_table(db, farmer_id)
    _write_table(db, farmer_id, table)
    folders = map(media.by_stem, farmers.account_ids(db, farmer_id))
    stored = {stem: files for folder in folders for stem, files in folder.items()}
    files = [
        (x.path, f"media/case-{row['case_id']}-{kind[:-1]}-{row['id']}{''.join(x.path.suffixes)}")
        for kind, rows in tables.items()
        for row in rows
        for x in stored.get(row.get("stem", ""), ())
    ]
    del tables["scans"], tables["events"]  # They stand under their cases.
    tables["cases"] = [_case_record(db, row) for row in tables["cases"] if row["answered"]]
    everything = {"farmer": asdict(farmers.get(db, farmer_id))} | tables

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
    return [Export(name, f"paddyscan-{number}.zip") for number, name in enumerate(names, 1)]


def all_cases(db: Database, media: Media, admin_id: int) -> list[Export]:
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
    return [Export(name, save_as)]


def inert(cell: object) -> object:
    """Keeps a spreadsheet from running typed text as a formula."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return f"'{cell}" if risky else cell


def _case_record(db: Database, case: dict[str, Any]) -> dict[str, Any]:
    ours = ("result", "reassess", "conclude")
    said = (x for x in events.of_case(db, case["id"]) if x.action not in ours)
    reply_to = case["reply_to"]
    return case | {
        "reply_to": int(reply_to) if reply_to and reply_to.isdecimal() else reply_to,
        "answer": [scan.result for scan in scans.of_case(db, case["id"])],
        "feedback": [{"action": x.action, "subject": x.subject, "detail": x.detail} for x in said],
    }


def _write_table(db: Database, farmer_id: int | None, file: TextIO) -> None:
    # Quoting all text keeps it in one cell where a spreadsheet splits on semicolons.
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(tallies.CASE_COLUMNS)
    writer.writerows(map(inert, row) for row in tallies.case_rows(db, farmer_id))
