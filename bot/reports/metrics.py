"""For admins: what is happening in the fields, then how the service and the models are doing."""

import statistics
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from bot.content.language import _
from bot.content.layout import bullets, lines, paragraphs
from bot.content.names import name_of
from bot.reports.counts import counts_and_outcomes
from bot.reports.geography.places import area_centre, nearest_town
from bot.reports.summary import last
from bot.reports.trends import Trend, trends
from inference.intervals import wilson
from storage import reviews, tallies
from storage.tallies import Scope

MOST_PROBLEMS = 5
Rows = list[dict[str, Any]]


def metric_report(db: Database, days: int, plots: Path) -> tuple[str, str]:
    """The title and the text. It draws to `plots`, unless there are no scans."""
    scope = last(days)
    rows, earlier = tallies.outcomes(db, scope), tallies.outcomes(db, scope.before())
    by_model = defaultdict(list)
    for row in rows:
        by_model[row["model"]].append(row)
    if rows:
        from bot.reports.metric_plots import draw_plots  # Importing matplotlib takes a second.

        draw_plots(by_model, earlier, plots)
    everyone = tallies.tally(db, scope)
    totals = lines(
        _("Scans: {count}", count=everyone.cases),
        _("Farmers: {count}", count=everyone.farmers),
        _("Confirmed by a person: {count}", count=everyone.confirmed),
        _("Waiting for review: {count}", count=len(reviews.waiting(db))),
    )
    return (
        f"📈 {_('Metrics')} · " + _("last {count} days", count=days),
        paragraphs(
            _in_the_fields(db, scope),
            counts_and_outcomes(db, scope),
            totals,
            *(_of_model(x, y, earlier) for x, y in by_model.items()),
        ),
    )


def _in_the_fields(db: Database, scope: Scope) -> str | None:
    found = trends(db, scope)[:MOST_PROBLEMS]
    return lines(_("In the fields:"), bullets(map(_of_problem, found))) if found else None


def _of_problem(trend: Trend) -> str:
    town = nearest_town(*area_centre(trend.areas[0]["area"])) if trend.areas else None
    counts = _("{count} (before: {earlier})", count=trend.cases, earlier=trend.earlier)
    parts = (
        f"{name_of(trend.label)}: {counts}",
        "🔺 " + _("rising") if trend.is_rising else None,
        _("most near {town}", town=town.name) if town else None,
    )
    return ", ".join(filter(None, parts))


def _of_model(model: str, rows: Rows, earlier: Rows) -> str:
    verdicts = Counter(row["verdict"] for row in rows)
    diagnoses = [row for row in rows if row["verdict"] == "diagnosis"]
    # Farmers tend to agree with the bot, and reviews lean to hard cases. Only the sample is fair.
    agreed = [bool(x["farmer_agreed"]) for x in diagnoses if x["farmer_agreed"] is not None]
    reviewed = [
        (x["expert_label"] == x["label"], x["sampled"]) for x in diagnoses if x["expert_label"]
    ]
    seconds = round(statistics.median(row["seconds"] for row in rows), 1)
    return lines(
        _("Model: {text}", text=model),
        _(
            "Diagnosed {diagnosed}, unsure {unsure}, refused {refused}",
            diagnosed=_part(verdicts["diagnosis"], rows),
            unsure=_part(verdicts["unsure"], rows),
            refused=_part(verdicts["retake"] + verdicts["not_rice"], rows),
        ),
        _("Confirmed by a person: {count}", count=_part(sum(x["confirmed"] for x in rows), rows)),
        _("Farmers agreed: {share}", share=_share(agreed)),
        _("Experts agreed: {share}", share=_share([right for right, _sampled in reviewed])),
        _(
            "Right in the random sample: {share}",
            share=_share([x for x, sampled in reviewed if sampled]),
        ),
        _("Typical reply time: {seconds} s", seconds=seconds),
        _("Shift in answers since the period before: {share}", share=_drift(rows, earlier)),
    )


def _part(count: int, rows: Rows) -> str:
    return f"{count} ({count / len(rows):.0%})"


def _share(outcomes: list[bool]) -> str:
    if not outcomes:
        return "–"
    low, high = wilson(sum(outcomes), len(outcomes))
    return f"{sum(outcomes)}/{len(outcomes)} ({low:.0%}–{high:.0%})"


def _drift(rows: Rows, earlier: Rows) -> str:
    """The share of answers that would have to change to give the earlier mix."""
    if not earlier:
        return "–"
    now, before = (Counter(row["answer"] for row in period) for period in (rows, earlier))
    return (
        f"{sum(abs(now[x] / len(rows) - before[x] / len(earlier)) for x in now | before) / 2:.0%}"
    )
