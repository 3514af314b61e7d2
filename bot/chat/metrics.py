"""How the service and each model version are doing, for admins."""

import statistics
import time
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from bot.chat.messages import Attachment, Message, lines, paragraphs
from bot.chat.turn import Context, Turn
from bot.content.language import _
from inference.intervals import wilson
from storage import reviews, tallies
from storage.tallies import Scope

DAY = 86400
Rows = list[dict[str, Any]]


def command(turn: Turn) -> None:
    turn.say(_for_admin(turn.context, turn.farmer.id, 7))


def send_to_admins(context: Context, since: float) -> None:
    """Covers a week, or back to the last report if that is longer ago."""
    days = max(7, round((time.time() - since) / DAY))
    for admin in context.admins():
        context.tell(admin, partial(_for_admin, context, admin.id, days))


def metric_report(db: Database, days: int, plots: Path) -> Message:
    """Draws to `plots`, unless there are no scans."""
    scope = Scope(time.time() - days * DAY, time.time())
    rows, earlier = tallies.outcomes(db, scope), tallies.outcomes(db, scope.before())
    by_model = defaultdict(list)
    for row in rows:
        by_model[row["model"]].append(row)
    if rows:
        from bot.reports.metric_plots import draw_plots  # Importing matplotlib takes a second.

        draw_plots(by_model, earlier, plots)
    totals = lines(
        _("Scans: {count}", count=len(rows)),
        _("Farmers: {count}", count=len({row["farmer_id"] for row in rows})),
        _("Waiting for review: {count}", count=len(reviews.waiting(db))),
    )
    return Message(
        title=f"📈 {_('Metrics')} · " + _("last {count} days", count=days),
        text=paragraphs(totals, *(_of_model(x, y, earlier) for x, y in by_model.items())),
    )


def _for_admin(context: Context, admin_id: int, days: int) -> Message:
    name = context.media.new_stem(admin_id) + ".png"
    report = metric_report(context.db, days, context.media.path(name))
    drawn = context.media.path(name).exists()
    plots = Attachment(kind="photo", name=name, temporary=True) if drawn else None
    return report.model_copy(update={"attachment": plots})


def _of_model(model: str, rows: Rows, earlier: Rows) -> str:
    verdicts = Counter(row["verdict"] for row in rows)
    diagnoses = [row for row in rows if row["verdict"] == "diagnosis"]
    # Farmers tend to agree with the bot, and reviews lean to hard cases. Only the sample is fair.
    agreed = [row["farmer_action"] == "confirm" for row in diagnoses if row["farmer_action"]]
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
        _("Confirmed by a person: {count}", count=_part(sum(map(_is_judged, rows)), rows)),
        _("Farmers agreed: {share}", share=_share(agreed)),
        _("Experts agreed: {share}", share=_share([right for right, _sampled in reviewed])),
        _(
            "Right in the random sample: {share}",
            share=_share([x for x, sampled in reviewed if sampled]),
        ),
        _("Typical reply time: {seconds} s", seconds=seconds),
        _("Shift in answers since the period before: {share}", share=_drift(rows, earlier)),
    )


def _is_judged(row: dict[str, Any]) -> bool:
    return bool(row["farmer_action"] or row["expert_label"])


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
