"""Counts in the field as a trend against their thresholds, and how the problems went."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from sqlite_utils import Database

from bot.content.language import N_, _
from bot.content.layout import bullets, lines, paragraphs
from bot.content.names import name_of
from storage import counts, fields, follow_ups
from storage.counts import Count
from storage.tallies import Scope

MOST_TRENDS, MOST_POINTS = 4, 4
OUTCOMES = {
    "better": ("🙂", N_("Better")),
    "same": ("😐", N_("The same")),
    "worse": ("🙁", N_("Worse")),
}
_UNITS = {
    "per_hill": N_("{number} per hill"),
    "per_square_metre": N_("{number} per square metre"),
    "percent_of_leaf": N_("{number}% of the leaf surface"),
}


def amount(figure: float, unit: str) -> str:
    return _in_unit(_number(figure), unit)


def level(least: float, up_to: float | None, unit: str) -> str:
    return _in_unit(f"{least:g}-{up_to:g}" if up_to else f"{least:g}", unit)


def counts_and_outcomes(db: Database, scope: Scope) -> str:
    counted = _over_threshold(db, scope) if scope.farmer_id is None else _trends(db, scope)
    outcomes = Counter(str(x.outcome) for x in follow_ups.answered(db, scope))
    went = [
        f"{icon} {_(word)}: {outcomes[x]}" for x, (icon, word) in OUTCOMES.items() if outcomes[x]
    ]
    return paragraphs(counted, lines(_("Some days later:"), *went) if went else None)


def counts_and_outcome_of(db: Database, case_id: int) -> str:
    """For an expert: how bad one case was counted to be, and how it went."""
    series, follow_up = counts.finished(db, case_id), follow_ups.get(db, case_id)
    went = OUTCOMES[follow_up.outcome] if follow_up and follow_up.outcome else None
    return lines(
        _trend(db, series, names_field=False) if series else None,
        f"{went[0]} {_('Some days later:')} {_(went[1])}" if went else None,
    )


def _over_threshold(db: Database, scope: Scope) -> str | None:
    over = Counter(count.label for count in counts.over_threshold(db, scope))
    rows = bullets(f"{name_of(label)}: {many}" for label, many in over.most_common(MOST_TRENDS))
    return lines("🔴 " + _("Fields at or over the threshold:"), rows) if rows else None


def _trends(db: Database, scope: Scope) -> str | None:
    series = defaultdict[tuple[int | None, str], list[Count]](list)
    for count in counts.standing(db, scope):
        series[count.field_id, count.label].append(count)
    # Those over their threshold first, and then the newest.
    ranked = sorted(series.values(), key=lambda x: (not x[-1].is_over, -x[-1].id))
    # A report in a group names no field.
    names_fields = scope.chat is None and scope.field_id is None
    rows = [_trend(db, x, names_fields) for x in ranked[:MOST_TRENDS]]
    return lines(_("Your counts:"), *rows) if rows else None


def _trend(db: Database, series: Sequence[Count], names_field: bool) -> str:
    """Only counts of the same thing compare, and what is counted can change with the stage."""
    last = series[-1]
    kind = (last.label, last.measure, last.unit)
    alike = [x for x in series if (x.label, x.measure, x.unit) == kind]
    figures = " → ".join(_number(x.figure or 0) for x in alike[-MOST_POINTS:])
    field = fields.get(db, last.field_id) if names_field else None
    subject = name_of(last.label) + (f" · {field.name}" if field else "")
    threshold = _(
        "Threshold: {level}", level=level(last.threshold, last.threshold_up_to, last.unit)
    )
    light = "🔴" if last.is_over else "🟢"
    return f"{light} {subject}: {_in_unit(figures, last.unit)} ({threshold})"


def _number(figure: float) -> str:
    """Rounded down, so that a count under its threshold never reads as equal to it."""
    return f"{math.floor(round(figure * 100, 6)) / 100:g}"


def _in_unit(number: str, unit: str) -> str:
    return _(_UNITS[unit], number=number) if unit in _UNITS else f"{number}%"
