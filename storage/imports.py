"""Photos that an operator has imported, in batches that can be undone."""

import json
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlite_utils import Database

from storage import erasures
from storage.database import insert


@dataclass(frozen=True)
class Batch:
    id: int
    name: str
    created: float
    labels: dict[str, int]
    """How many photos each has."""
    boxes: int

    @property
    def photos(self) -> int:
        return sum(self.labels.values())


def photos(db: Database) -> list[dict[str, Any]]:
    """Each photo's `digest`, `label`, `boxes` and `created` as they now stand, newest first."""
    rows = db.query("SELECT digest, label, boxes, created FROM imports ORDER BY position DESC")
    return [row | {"boxes": json.loads(row["boxes"])} for row in rows]


def add_batch(db: Database, name: str, rows: Iterable[tuple[str, str, list[Any]]]) -> Batch:
    """A row is a photo's digest, label and boxes."""
    batch_id = insert(db, "import_batches", name=name, created=time.time())
    for digest, label, boxes in rows:
        marks = json.dumps(boxes)
        insert(db, "imported_photos", digest=digest, batch_id=batch_id, label=label, boxes=marks)
    return next(batch for batch in batches(db) if batch.id == batch_id)


def batches(db: Database) -> list[Batch]:
    """Newest first."""
    sql = """
        SELECT id, name, created, json_group_object(label, photos), sum(boxes)
        FROM import_batches JOIN (
            SELECT batch_id, label, count(*) AS photos, sum(json_array_length(boxes)) AS boxes
            FROM imported_photos GROUP BY batch_id, label
        ) ON batch_id = id
        GROUP BY id ORDER BY id DESC
    """
    return [
        Batch(batch_id, name, created, json.loads(labels), boxes)
        for batch_id, name, created, labels, boxes in db.execute(sql)
    ]


def remove_batch(db: Database, batch_id: int) -> list[str]:
    """Returns the digests that no other batch has."""
    sql = "SELECT digest FROM imported_photos GROUP BY digest HAVING count(*) = 1 AND batch_id = ?"
    digests = [digest for (digest,) in db.execute(sql, [batch_id])]
    erasures.erase(db, "import_batches", batch_id)
    return digests
