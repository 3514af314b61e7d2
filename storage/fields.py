import time
from dataclasses import dataclass
from datetime import UTC, date, datetime

from sqlite_utils import Database

from storage import database, erasures


@dataclass(frozen=True)
class Field:
    id: int
    farmer_id: int
    name: str
    latitude: float | None
    longitude: float | None
    planted: str | None
    """An ISO date."""
    created: float

    def crop_days(self, moment: float) -> int | None:
        """Days since planting, by the local calendar."""
        day = datetime.fromtimestamp(moment, UTC).astimezone().date()
        return (day - date.fromisoformat(self.planted)).days if self.planted else None


def of_farmer(db: Database, farmer_id: int) -> list[Field]:
    rows = db.query("SELECT * FROM fields WHERE farmer_id = ? ORDER BY id", [farmer_id])
    return [Field(**row) for row in rows]


def get(db: Database, field_id: int | None) -> Field | None:
    rows = db.query("SELECT * FROM fields WHERE id = ?", [field_id])
    return next((Field(**row) for row in rows), None)


def add(db: Database, farmer_id: int, name: str) -> int:
    return database.insert(db, "fields", farmer_id=farmer_id, name=name, created=time.time())


def update(db: Database, field_id: int, **changes: object) -> None:
    database.update(db, "fields", field_id, **changes)


def erase(db: Database, field_id: int) -> None:
    erasures.erase(db, "fields", field_id)


def adopt_loose_cases(db: Database, farmer_id: int, field_id: int) -> None:
    db.execute(
        "UPDATE cases SET field_id = ? WHERE farmer_id = ? AND field_id IS NULL",
        [field_id, farmer_id],
    )


def count_loose_cases(db: Database, farmer_id: int) -> int:
    sql = "SELECT count(*) FROM cases WHERE farmer_id = ? AND field_id IS NULL"
    return int(db.execute(sql, [farmer_id]).fetchone()[0])
