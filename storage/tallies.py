"""The counts behind reports."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from sqlite_utils import Database

CONFIRMED = "basis != 'model'"
"""A finding is confirmed if a person had a part in it: by the key, by a tap or by a review."""


@dataclass(frozen=True)
class Scope:
    since: float
    until: float
    farmer_id: int | None = None
    field_id: int | None = None
    chat: str | None = None

    def before(self) -> "Scope":
        return replace(self, since=2 * self.since - self.until, until=self.since)

    def where(self) -> tuple[str, dict[str, Any]]:
        sql = "cases.answered AND cases.created >= :since AND cases.created < :until"
        for column in ("farmer_id", "field_id", "chat"):
            if getattr(self, column) is not None:
                sql += f" AND cases.{column} = :{column}"
        return sql, vars(self)


@dataclass(frozen=True)
class Count:
    cases: int
    confirmed: int


@dataclass(frozen=True)
class Tally:
    cases: int
    farmers: int
    confirmed: int
    undecided: int
    by_label: dict[str, Count]
    """Commonest first. A case with two problems counts under both."""
    by_main_label: dict[str, Count]
    """With `undecided`, these add up to `cases`."""


def tally(db: Database, scope: Scope) -> Tally:
    where, values = scope.where()
    cases, farmers, confirmed, decided = db.execute(
        "SELECT count(DISTINCT id), count(DISTINCT farmer_id),"
        f" count(DISTINCT iif({CONFIRMED}, id, NULL)), count(DISTINCT case_id)"
        f" FROM cases LEFT JOIN findings ON case_id = id WHERE {where}",
        values,
    ).fetchone()
    rows = db.execute(
        f"SELECT findings.label, count(*), sum({CONFIRMED}), sum(main), sum(main AND {CONFIRMED})"
        f" FROM cases JOIN findings ON case_id = id WHERE {where} GROUP BY 1 ORDER BY 2 DESC, 1",
        values,
    ).fetchall()
    by_label = {row[0]: Count(*row[1:3]) for row in rows}
    by_main_label = {row[0]: Count(*row[3:]) for row in sorted(rows, key=lambda x: -x[3]) if row[3]}
    return Tally(cases, farmers, confirmed, cases - decided, by_label, by_main_label)


def located_findings(db: Database, scope: Scope) -> list[dict[str, Any]]:
    where, values = scope.where()
    sql = (
        "SELECT findings.label, latitude, longitude, count(*) AS cases FROM cases"
        " JOIN findings ON case_id = cases.id JOIN fields ON fields.id = field_id"
        f" WHERE {where} AND latitude IS NOT NULL GROUP BY fields.id, findings.label"
    )
    return list(db.query(sql, values))


def digest_readers(db: Database, since: float, quiet_labels: tuple[str, ...]) -> list[int]:
    """Farmers who want the digest and have had a problem found since then."""
    rows = db.query(
        "SELECT DISTINCT farmer_id FROM cases JOIN findings ON case_id = cases.id"
        " JOIN farmers ON farmers.id = farmer_id WHERE cases.created >= ? AND digest"
        f" AND findings.label NOT IN ({', '.join('?' * len(quiet_labels))})",
        [since, *quiet_labels],
    )
    return [row["farmer_id"] for row in rows]


def outcomes(db: Database, scope: Scope) -> list[dict[str, Any]]:
    """For each case: what the model said, how fast, and what people made of it."""
    where, values = scope.where()
    findings = "FROM findings WHERE case_id = cases.id"
    sql = (
        "SELECT farmer_id, model, verdict, label, confidence, answered - last_arrival AS seconds,"
        " iif(verdict = 'diagnosis', label, verdict) AS answer, created, farmer_agreed,"
        " (SELECT sampled FROM reviews WHERE case_id = cases.id) AS sampled,"
        f" EXISTS (SELECT 1 {findings} AND {CONFIRMED}) AS confirmed,"
        f" (SELECT label {findings} AND basis = 'expert') AS expert_label"
        f" FROM cases WHERE {where} AND verdict IS NOT NULL"
    )
    return list(db.query(sql, values))


CASE_COLUMNS = (
    "case",
    "time_utc",
    "farmer",
    "farmer_name",
    "field",
    "latitude",
    "longitude",
    "planted",
    "model",
    "model_verdict",
    "model_label",
    "model_confidence",
    "findings",
    "decided_by",
)


def case_rows(db: Database, farmer_id: int | None) -> Iterator[tuple[Any, ...]]:
    """One farmer's cases, or everybody's, under CASE_COLUMNS."""
    found = "(SELECT group_concat({}, ' ') FROM findings WHERE case_id = cases.id)"
    yield from db.execute(
        "SELECT cases.id, datetime(cases.created, 'unixepoch'), farmers.id, farmers.name,"
        " fields.name, latitude, longitude, planted, model, verdict, label, confidence,"
        f" {found.format('findings.label')}, {found.format('basis')} FROM cases"
        " JOIN farmers ON farmers.id = cases.farmer_id"
        " LEFT JOIN fields ON fields.id = cases.field_id WHERE answered"
        f"{'' if farmer_id is None else ' AND cases.farmer_id = :farmer'} ORDER BY cases.id",
        {"farmer": farmer_id},
    )
