"""A scan is one file and what one version of the model found in it."""

import json
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlite_utils import Database

from storage import database


@dataclass(frozen=True)
class Scan:
    id: int
    case_id: int
    stem: str
    """Where its files are in the media folder, less their endings."""
    result: dict[str, Any]


def add(db: Database, job_id: int, case_id: int, stem: str, result: dict[str, Any]) -> None:
    rest = {key: value for key, value in result.items() if key != "lesions"}
    scan_id = database.insert(
        db,
        "scans",
        job_id=job_id,
        case_id=case_id,
        stem=stem,
        kind=result["kind"],
        model=result["model"],
        result=json.dumps(rest),
        created=time.time(),
    )
    for lesion in result.get("lesions", ()):
        row = lesion | {"boxes": json.dumps(lesion["boxes"], separators=(",", ":"))}
        database.insert(db, "lesions", scan_id=scan_id, **row)


def move(db: Database, scan_ids: Iterable[int], case_id: int) -> None:
    for scan_id in scan_ids:
        database.update(db, "scans", scan_id, case_id=case_id)


def of_case(db: Database, case_id: int) -> list[Scan]:
    return _select(db, "case_id", case_id)


def of_job(db: Database, job_id: int) -> Scan | None:
    return next(iter(_select(db, "job_id", job_id)), None)


def with_stem(db: Database, stem: str) -> Scan | None:
    return next(iter(_select(db, "stem", stem)), None)


def awaited_stems(db: Database) -> set[str]:
    """Of cases that are owed an answer, by us or by an expert whom their farmer asked."""
    sql = (
        "SELECT stem FROM scans WHERE case_id IN (SELECT id FROM cases WHERE open"
        " UNION SELECT case_id FROM reviews WHERE asked AND done IS NULL"
        " UNION SELECT case_id FROM outbox WHERE channel = 'telegram')"
    )
    return {row[0] for row in db.execute(sql)}


def _select(db: Database, column: str, value: object) -> list[Scan]:
    scans = []
    for row in list(db.query(f"SELECT * FROM scans WHERE {column} = ? ORDER BY job_id", [value])):
        result = json.loads(row["result"])
        if row["kind"] == "clip":
            lesions = db.query(
                "SELECT id, label, score, boxes FROM lesions WHERE scan_id = ? ORDER BY id",
                [row["id"]],
            )
            result["lesions"] = [x | {"boxes": json.loads(x["boxes"])} for x in lesions]
        scans.append(Scan(row["id"], row["case_id"], row["stem"], result))
    return scans
