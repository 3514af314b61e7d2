"""How the service and each model version are doing, for admins."""

import statistics
import time
from collections import Counter, defaultdict
from typing import Any

from sqlite_utils import Database

from bot.chat.language import _
from bot.chat.messages import Message, lines, paragraphs
from inference.intervals import wilson
from storage import reviews, tallies
from storage.tallies import Scope

WEEK = 7 * 86400


def metric_report(db: Database, since: float | None = None) -> Message:
    """Covers a week, or back to `since` if that is longer ago."""
    now = time.time()
    start = min(now - WEEK, since or now)
    rows = tallies.outcomes(db, Scope(start, now))
    by_model = defaultdict(list)
    for row in rows:
        by_model[row["model"]].append(row)
    totals = lines(
        _("Scans: {count}", count=len(rows)),
        _("Farmers: {count}", count=len({row["farmer_id"] for row in rows})),
        _("Waiting for review: {count}", count=len(reviews.waiting(db))),
    )
    return Message(
        title=f"📈 {_('Metrics')} · " + _("last {count} days", count=round((now - start) / 86400)),
        text=paragraphs(totals, *(_of_model(*entry) for entry in by_model.items())),
    )


def _of_model(model: str, rows: list[dict[str, Any]]) -> str:
    verdicts = Counter(row["verdict"] for row in rows)
    diagnoses = [row for row in rows if row["verdict"] == "diagnosis"]
    # Farmers tend to agree with the bot, so their taps are never mixed into accuracy.
    agreed = [row["farmer_action"] == "confirm" for row in diagnoses if row["farmer_action"]]
    right = [row["expert_label"] == row["label"] for row in diagnoses if row["expert_label"]]
    seconds = statistics.median(row["seconds"] for row in rows)
    return lines(
        _("Model: {text}", text=model),
        _(
            "Diagnosed {diagnosed}, unsure {unsure}, refused {refused}",
            diagnosed=verdicts["diagnosis"],
            unsure=verdicts["unsure"],
            refused=verdicts["retake"] + verdicts["not_rice"],
        ),
        _("Farmers agreed: {share}", share=_share(agreed)),
        _("Experts agreed: {share}", share=_share(right)),
        _("Typical reply time: {seconds} s", seconds=round(seconds, 1)),
    )


def _share(outcomes: list[bool]) -> str:
    if not outcomes:
        return "–"
    low, high = wilson(sum(outcomes), len(outcomes))
    return f"{sum(outcomes)}/{len(outcomes)} ({low:.0%}–{high:.0%})"
