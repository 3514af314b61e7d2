"""What farmers allow to be trained on."""

from sqlite_utils import Database


def training_scans(db: Database) -> dict[str, int]:
    """The stems of the scans that may be trained on, each with its farmer's id."""
    sql = (
        "SELECT stem, farmer_id FROM scans JOIN cases ON cases.id = scans.case_id"
        " JOIN farmers ON farmers.id = cases.farmer_id WHERE farmers.training"
    )
    return dict(db.execute(sql).fetchall())
