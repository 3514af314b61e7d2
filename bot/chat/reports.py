"""/report, the weekly digest, and the admins' overview. All figures are counts of scans."""

import re
import time
from datetime import datetime

from bot.chat import field_menu
from bot.chat.messages import Attachment, Button, Message, button, in_rows, lines, paragraphs
from bot.chat.turn import Context, Refusal, Turn
from bot.content.advice import ADVICE, name_of, urgency_rank
from bot.content.language import N_, _
from bot.reports import charts
from inference.labels import NOT_RICE
from inference.media.photos import write_photo
from inference.tokens import Pixels
from storage import farmers, fields, tallies
from storage.fields import Field
from storage.tallies import Scope, Tally

DAY = 86400
DEFAULT_DAYS = 30
MOST_DAYS = 3650
MOST_LABELS = 8
_PERIODS = {N_("Week"): 7, N_("Month"): 30, N_("Season"): 120, N_("Year"): 365}
_UNITS = {"d": 1, "day": 1, "w": 7, "week": 7, "m": 30, "month": 30, "y": 365, "year": 365}


def command(turn: Turn, wish: str) -> None:
    field, days = _parse(turn, wish)
    show(turn, turn.farmer.id, field.id if field else 0, days)


def show(turn: Turn, farmer_id: int, field_id: int, days: int) -> None:
    if farmer_id != turn.farmer.id:
        raise Refusal(_("Only the person who sent this can answer."))
    field = field_menu.own_field(turn, field_id) if field_id else None
    scope = _last(days, farmer_id, field_id or None)
    report = _report(turn.context, farmer_id, scope, field.name if field else _("Report"))
    periods = [
        button(_(word), "report", farmer_id, field_id, length)
        for word in list(_PERIODS)[:3]
        if (length := _days_in(word, field)) != days
    ]
    places = {0: _("All fields")} | {x.id: x.name for x in fields.of_farmer(turn.db, farmer_id)}
    others = (
        button(f"📍 {name}", "report", farmer_id, place, days)
        for place, name in places.items()
        if place != field_id
    )
    turn.say(_with_buttons(report, [periods, *in_rows(others, 2)]))


def send_digest(context: Context, farmer_id: int) -> None:
    def compose() -> Message:
        report = _report(context, farmer_id, _last(7, farmer_id), _("Your week"))
        return _with_buttons(
            report, [[button("🔕 " + _("Stop these messages"), "set", "digest", 0)]]
        )

    context.tell(farmers.get(context.db, farmer_id), compose)


def overview(turn: Turn, wish: str) -> None:
    days = _period(wish, None) if wish else DEFAULT_DAYS
    if days is None:
        raise _misunderstood(turn)
    scope = _last(days)
    report = _report(turn.context, turn.farmer.id, scope, _("All farmers"))
    turn.say(_with_buttons(report, [[button("📄 " + _("All cases as CSV"), "table")]]))
    points = [x for x in tallies.located_findings(turn.db, scope) if x["label"] != NOT_RICE]
    if points:
        picture = _attached(turn.context, turn.farmer.id, charts.field_map(points))
        text = _("Fields that have a location. A bigger dot means more scans.")
        turn.say(Message(text=text, attachment=picture))


def _last(days: int, farmer_id: int | None = None, field_id: int | None = None) -> Scope:
    now = time.time()
    return Scope(now - max(1, min(days, MOST_DAYS)) * DAY, now, farmer_id, field_id)


def _report(context: Context, reader_id: int, scope: Scope, subject: str) -> Message:
    days = round((scope.until - scope.since) / DAY)
    title = f"📊 {subject} · " + _("last {count} days", count=days)
    now, earlier = tallies.tally(context.db, scope), tallies.tally(context.db, scope.before())
    if not now.cases:
        return Message(title=title, text=_("No scans in this period."))
    before = earlier if earlier.cases else None
    everything = dict.fromkeys([*now.by_label, *earlier.by_label])
    labels = [label for label in everything if label != NOT_RICE]
    text = paragraphs(
        lines(
            _("Farmers: {count}", count=now.farmers) if scope.farmer_id is None else None,
            _("Scans: {count}", count=now.cases)
            + (_trend(now.cases, earlier.cases) if before else ""),
            _("Confirmed by a person: {count}", count=now.confirmed),
            _("Without an answer: {count}", count=now.undecided) if now.undecided else None,
        ),
        lines(*(_label_line(label, now, before) for label in labels)),
        _next_check(now),
        _("These numbers count scans. They do not tell how much of a field is sick."),
    )
    chart = charts.bar_chart(now, before, labels[:MOST_LABELS]) if labels else None
    attachment = None if chart is None else _attached(context, reader_id, chart)
    return Message(title=title, text=text, attachment=attachment)


def _label_line(label: str, now: Tally, before: Tally | None) -> str:
    def cases(tally: Tally) -> int:
        return tally.by_label[label].cases if label in tally.by_label else 0

    trend = _trend(cases(now), cases(before)) if before else ""
    return f"• {name_of(label)}: {cases(now)}{trend}"


def _trend(now: int, before: int) -> str:
    if now > before:
        return " ⬆️ " + _("up from {count}", count=before)
    if now < before:
        return " ⬇️ " + _("down from {count}", count=before)
    return " " + _("(as before)")


def _next_check(now: Tally) -> str:
    problems = [label for label in now.by_label if label in ADVICE.problems]
    walk = _("Next: cross the field and look at 20 plants from base to tip.")
    if not problems:
        return f"🔍 {walk}"
    worst = max(problems, key=urgency_rank)
    question = _(ADVICE.checks[ADVICE.problems[worst].check].question)
    return lines(f"🔍 {walk}", f"{name_of(worst)}: {question}")


def _attached(context: Context, farmer_id: int, picture: Pixels) -> Attachment:
    name = context.media.new_stem(farmer_id) + ".jpg"
    write_photo(picture, context.media.path(name), quality=90)
    return Attachment(kind="photo", name=name, temporary=True)


def _with_buttons(message: Message, rows: list[list[Button]]) -> Message:
    return message.model_copy(update={"buttons": rows})


def _parse(turn: Turn, wish: str) -> tuple[Field | None, int]:
    """`[field] [period]`, where a field's name may itself look like a period."""
    words = wish.split()
    for cut in range(len(words), max(-1, len(words) - 4), -1):
        name, rest = " ".join(words[:cut]), " ".join(words[cut:])
        field = field_menu.named(turn, name) if name else None
        days = _period(rest, field) if rest else DEFAULT_DAYS
        if days and (field or not name):
            return field, days
    raise _misunderstood(turn)


def _period(text: str, field: Field | None) -> int | None:
    text = field_menu.folded(text).removeprefix("last ").removeprefix("this ")
    if text == "all":
        return MOST_DAYS
    for word in _PERIODS:
        if text in (word.lower(), field_menu.folded(_(word))):
            return _days_in(word, field)
    match = re.fullmatch(r"(\d{1,4}) ?([a-z]*?)s?", text)
    unit = _UNITS.get(match[2] or "d") if match else None
    return int(match[1]) * unit if match and unit else None


def _days_in(period: str, field: Field | None) -> int:
    if period == "Season" and field and field.planted:
        return max(
            1, int((time.time() - datetime.fromisoformat(field.planted).timestamp()) // DAY) + 1
        )
    return _PERIODS[period]


def _misunderstood(turn: Turn) -> Refusal:
    names = ", ".join(field.name for field in fields.of_farmer(turn.db, turn.farmer.id))
    return Refusal(
        lines(
            _("I do not know that field or period. Try /report, or /report 14 for 14 days."),
            f"📍 {names}" if names and turn.is_private else None,
        )
    )
