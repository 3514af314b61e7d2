"""The cards of a count that is under way: one for each hill, or one for the total."""

from bisect import bisect_left
from collections.abc import Iterable

from bot.cases import counting
from bot.cases.guidance import Guidance
from bot.chat.cards.decision import stage_rows, subject, undo_button
from bot.chat.cards.parts import Rows
from bot.chat.messages import Button, Message, button, in_rows
from bot.content.language import N_, _
from bot.content.layout import lines, paragraphs
from bot.content.loader import content
from bot.content.thresholds import Measure
from storage.counts import Count

_AT_ONE_PLACE = (0, 1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50)
_PERCENTS = (0, 1, 2, 5, 10, 25, 50, 75)
_WHOLE_HILLS = (3, 5, 8, 10, 12, 15, 20, 25, 30, 40, 50, 75)
_TIMES_THRESHOLD = (0, 0.1, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4, 6)
_IN_A_ROW = 4
_WALKS = {
    "per_square_metre": N_(
        "Cross the field and stop at {count} places. At each, take one square metre."
    ),
    "percent_of_leaf": N_("Cross the field and stop at {count} places, sick or not."),
}
_HILL_WALK = N_("Cross the field and stop at {count} hills, sick or not. A hill is one clump.")


def instructions(measure: Measure) -> str:
    walk = _(_WALKS.get(measure.unit, _HILL_WALK), count=counting.places(measure.unit))
    return lines(walk, _(measure.text))


def next_number(guidance: Guidance, count: Count, can_type: bool) -> Message:
    measure, so_far = content().measures[count.measure], count.samples
    if counting.step(count) == "out_of":
        assert measure.out_of
        title, text, choices = (
            _(measure.out_of),
            None,
            _numbers(count, "counted", _WHOLE_HILLS),
        )
    else:
        title = _place(count)
        seen = "✅ " + ", ".join(map(str, so_far))
        text = lines(_(measure.text), seen) if so_far else instructions(measure)
        offered = _PERCENTS if count.unit == "percent_of_leaf" else _AT_ONE_PLACE
        choices = _numbers(count, "counted", offered)
        if not so_far:
            choices.append([_count_button("🧮 " + _("Give one total instead"), "total", count)])
    last = [[undo_button(count)]] if counting.is_begun(count) else stage_rows(guidance)
    words = paragraphs(subject(guidance), text, _how_to_answer(can_type))
    return Message(title=title, text=words, buttons=[*choices, *last])


def one_total(guidance: Guidance, count: Count, can_type: bool) -> Message:
    leaf = count.unit == "percent_of_leaf"
    title = _("How much on average?") if leaf else _("How many in all?")
    text = instructions(content().measures[count.measure])
    back = button("↩️ " + _("Back"), "count", count.case_id, count.label, count.stage)
    choices = _numbers(count, "totalled", _PERCENTS if leaf else _totals(count))
    words = paragraphs(subject(guidance), text, _how_to_answer(can_type))
    return Message(title=title, text=words, buttons=[*choices, [back]])


def _place(count: Count) -> str:
    number, many = len(count.samples) + 1, counting.places(count.unit)
    if count.unit in _WALKS:
        return _("Place {number} of {count}", number=number, count=many)
    return _("Hill {number} of {count}", number=number, count=many)


def _totals(count: Count) -> list[int]:
    """They include the least that reaches the threshold, so that rounding never hides it."""
    allowed = counting.total_range(count)
    least = bisect_left(allowed, count.threshold, key=lambda x: counting.figure_of_total(count, x))
    return sorted({min(round(times * least), allowed[-1]) for times in _TIMES_THRESHOLD})


def _numbers(count: Count, verb: str, numbers: Iterable[int]) -> Rows:
    sign = "%" if count.unit == "percent_of_leaf" else ""
    return in_rows((_count_button(f"{x}{sign}", verb, count, x) for x in numbers), _IN_A_ROW)


def _count_button(text: str, verb: str, count: Count, *arguments: object) -> Button:
    return button(text, verb, count.id, *arguments, revision=count.revision)


def _how_to_answer(can_type: bool) -> str:
    return _("Tap the nearest number, or type it.") if can_type else _("Tap the nearest number.")
