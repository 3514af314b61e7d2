"""Everything that a person has labelled and that may be trained on."""

from typing import Any

from sqlite_utils import Database


def judged_scans(db: Database, kind: str, most: int) -> list[dict[str, Any]]:
    """Scans that their case's one finding covers: reviewed ones first, then the newest."""
    sql = """
        SELECT stem, farmer_id, findings.label, basis, cases.label AS model_label,
            json_extract(result, '$.verdict') AS verdict,
            json_extract(result, '$.label') AS scan_label,
            json_extract(result, '$.creature') IS NOT NULL AS shows_creature,
            (SELECT count(*) FROM scans AS kin WHERE kin.case_id = cases.id) AS files
        FROM findings JOIN cases ON cases.id = findings.case_id
        JOIN scans ON scans.case_id = cases.id JOIN farmers ON farmers.id = farmer_id
        WHERE scans.id <= teaches_up_to AND training AND kind = ?
            AND (SELECT count(*) FROM findings AS kin WHERE kin.case_id = cases.id) = 1
        ORDER BY basis = 'expert' DESC,
            (SELECT max(id) FROM events WHERE case_id = cases.id) DESC LIMIT ?
    """
    return list(db.query(sql, [kind, most]))
