"""What was found in a period, in words and as a chart. The chart counts scans."""

import time
from typing import NamedTuple

from sqlite_utils import Database

from bot.content.language import _, current, picture_language, speaking
from bot.content.layout import bullets, lines, paragraphs
from bot.content.loader import content
from bot.content.names import name_of, urgency_rank
from bot.reports.charts import Bar, BarChart
from bot.reports.counts import counts_and_outcomes
from inference.labels import NOT_RICE
from storage import tallies
from storage.tallies import Count, Scope, Tally

DAY = 86400
MOST_DAYS = 3650
MOST_BARS = 8
_NONE = Count(0, 0)


class Summary(NamedTuple):
    text: str
    chart: BarChart | None = None


def last(
    days: int, farmer_id: int | None = None, field_id: int | None = None, chat: str | None = None
) -> Scope:
    now = time.time()
    return Scope(now - max(1, min(days, MOST_DAYS)) * DAY, now, farmer_id, field_id, chat)


def summarise(db: Database, scope: Scope) -> Summary:
    """Each case stands in one line, under its main finding, so the lines add up to the total."""
    now, before = tallies.tally(db, scope), tallies.tally(db, scope.before())
    in_the_field = counts_and_outcomes(db, scope)
    if not now.cases:
        return Summary(paragraphs(_("No scans in this period."), in_the_field))

    def counted(count: int, earlier: int) -> str:
        return f"{count}{_trend(count, earlier) if before.cases else ''}"

    bars = {x: _bar(x, now, before) for x in now.by_main_label | before.by_main_label}
    rows = [f"{bar.name}: {counted(bar.cases, bar.earlier)}" for bar in bars.values()]
    rows += [_("Without an answer: {count}", count=now.undecided)] if now.undecided else []
    text = paragraphs(
        lines(
            _("Farmers: {count}", count=now.farmers) if scope.farmer_id is None else None,
            _("Scans: {count}", count=counted(now.cases, before.cases)),
            _("Confirmed by a person: {count}", count=now.confirmed),
        ),
        bullets(rows),
        _second_problems(now),
        _next_check(now),
        _("These numbers count scans. They do not tell how much of a field is sick."),
        in_the_field,
    )
    with speaking(picture_language()):
        drawn = _with_others([_bar(label, now, before) for label in bars if label != NOT_RICE])
        chart = BarChart(language=current.get(), bars=drawn, compares=bool(before.cases))
    return Summary(text, chart if drawn else None)


def _bar(label: str, now: Tally, before: Tally) -> Bar:
    count, earlier = (tally.by_main_label.get(label, _NONE) for tally in (now, before))
    name = name_of(label)
    return Bar(name=name, cases=count.cases, confirmed=count.confirmed, earlier=earlier.cases)


def _with_others(bars: list[Bar]) -> tuple[Bar, ...]:
    if len(bars) <= MOST_BARS:
        return tuple(bars)
    rest = bars[MOST_BARS - 1 :]
    others = Bar(
        name=_("Others"),
        cases=sum(bar.cases for bar in rest),
        confirmed=sum(bar.confirmed for bar in rest),
        earlier=sum(bar.earlier for bar in rest),
    )
    return (*bars[: MOST_BARS - 1], others)


def _second_problems(now: Tally) -> str | None:
    beside = {x: y.cases - now.by_main_label.get(x, _NONE).cases for x, y in now.by_label.items()}
    names = ", ".join(f"{name_of(label)} ({count})" for label, count in beside.items() if count)
    return _("Also found in those scans: {text}", text=names) if names else None


def _trend(now: int, before: int) -> str:
    if now > before:
        return " ⬆️ " + _("up from {count}", count=before)
    if now < before:
        return " ⬇️ " + _("down from {count}", count=before)
    return " " + _("(as before)")


def _next_check(now: Tally) -> str:
    problems = [label for label in now.by_label if label in content().problems]
    walk = _("Next: cross the field and look at 20 plants from base to tip.")
    if not problems:
        return f"🔍 {walk}"
    worst = max(problems, key=urgency_rank)
    return lines(f"🔍 {walk}", f"{name_of(worst)}: {_(content().problems[worst].check)}")
