"""What is happening among all farmers: where, to whom, and how the model fares."""

from typing import Any

from sqlite_utils import Database

from storage.tallies import CONFIRMED, Scope

Rows = list[dict[str, Any]]
AREA = "iif(latitude IS NULL, NULL, printf('%.1f,%.1f', latitude, longitude))"
"""A field's area is a square about 11 km across, named by the position of its centre."""


def busiest_areas(db: Database, most: int) -> list[str]:
    sql = f"SELECT {AREA} FROM fields WHERE latitude IS NOT NULL GROUP BY 1 ORDER BY count(*) DESC"
    return [row[0] for row in db.execute(f"{sql} LIMIT ?", [most])]


def findings_by_label(db: Database, scope: Scope) -> Rows:
    where, values = scope.where()
    sql = (
        "SELECT findings.label, count(*) AS cases, count(DISTINCT farmer_id) AS farmers,"
        f" sum({CONFIRMED}) AS confirmed FROM cases CROSS JOIN findings ON case_id = cases.id"
        f" WHERE {where} GROUP BY 1"
    )
    return list(db.query(sql, values))


def findings_by_area(db: Database, scope: Scope) -> Rows:
    """Commonest first. The position is the middle of the cases."""
    where, values = scope.where()
    sql = (
        f"SELECT findings.label, {AREA} AS area, avg(latitude) AS latitude,"
        " avg(longitude) AS longitude, count(*) AS cases"
        " FROM cases CROSS JOIN findings ON case_id = cases.id JOIN fields ON fields.id = field_id"
        f" WHERE {where} AND latitude IS NOT NULL GROUP BY 1, 2 ORDER BY cases DESC, 1, 2"
    )
    return list(db.query(sql, values))


def farmers_by_contact(db: Database, search: str, skip: int, most: int) -> Rows:
    """Those whose name, or whose field's, holds `search`. The latest to be in touch come first."""
    sql = """
        SELECT *, (SELECT count(*) FROM cases WHERE farmer_id = listed.id AND answered) AS cases, (
            SELECT count(*) FROM cases CROSS JOIN reviews ON case_id = cases.id
            WHERE farmer_id = listed.id AND asked AND done IS NULL
        ) AS waiting FROM (
            SELECT id, name, channel, reachable, max(
                created,
                coalesce((SELECT max(created) FROM cases WHERE farmer_id = farmers.id), 0),
                coalesce((
                    SELECT max(created) FROM case_messages
                    WHERE farmer_id = farmers.id AND author_id IS NULL
                ), 0)
            ) AS contact FROM farmers
            WHERE id NOT IN (SELECT account_id FROM joined_accounts) AND (
                instr(lower(name), lower(:search))
                OR id IN (SELECT farmer_id FROM fields WHERE instr(lower(name), lower(:search)))
            )
            ORDER BY contact DESC LIMIT :most OFFSET :skip
        ) AS listed ORDER BY contact DESC
    """
    return list(db.query(sql, {"search": search, "skip": skip, "most": most}))


def latest_reviewed(db: Database, most: int, sampled: bool) -> Rows:
    """What the model said of each, beside the expert's label. From the sample, or from all."""
    sql = f"""
        SELECT verdict, cases.label AS said, findings.label AS truth, done
        FROM reviews CROSS JOIN findings USING (case_id) JOIN cases ON cases.id = case_id
        WHERE done IS NOT NULL AND basis = 'expert' AND verdict IS NOT NULL
        {"AND sampled" if sampled else ""} ORDER BY done DESC LIMIT ?
    """
    return list(db.query(sql, [most]))


def reviewed_photos(db: Database, since: float, most: int) -> int:
    """Reviewed or imported since then, and allowed for training. It stops counting at `most`."""
    sql = """
        SELECT count(*) FROM (
            SELECT 1 FROM imported_photos JOIN import_batches ON id = batch_id
            WHERE created > :since GROUP BY digest
            UNION ALL
            SELECT 1 FROM reviews CROSS JOIN findings USING (case_id) JOIN scans USING (case_id)
            JOIN cases ON cases.id = case_id JOIN farmers ON farmers.id = farmer_id
            WHERE done > :since AND basis = 'expert' AND kind = 'photo' AND training
                AND scans.id <= teaches_up_to
            LIMIT :most
        )
    """
    return int(db.execute(sql, {"since": since, "most": most}).fetchone()[0])
