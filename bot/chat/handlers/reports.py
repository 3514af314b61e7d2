"""/report, the weekly digest, and the admins' overview and metrics."""

import re
import time
from datetime import datetime

from bot.chat.context import Context
from bot.chat.documents import summary_message
from bot.chat.handlers.fields import named, own_field
from bot.chat.messages import Button, Message, button, in_rows
from bot.chat.routes import on_command, on_tap
from bot.chat.turn import Refusal, Turn, not_yours, out_of_date
from bot.chat.typed_text import folded
from bot.content.language import N_, _
from bot.content.layout import lines
from bot.reports.summary import DAY, MOST_DAYS, last
from storage import farmers, fields, jobs
from storage.fields import Field

DEFAULT_DAYS = 30
_PERIODS = {N_("Week"): 7, N_("Month"): 30, N_("Season"): 120, N_("Year"): 365}
_UNITS = {"d": 1, "day": 1, "w": 7, "week": 7, "m": 30, "month": 30, "y": 365, "year": 365}


@on_command("report", listing=(20, N_("How your field is doing")))
def command(turn: Turn, wish: str) -> None:
    field, days = _parse(turn, wish)
    show(turn, turn.farmer.id, field.id if field else 0, days)


@on_tap("report")
def show(turn: Turn, farmer_id: int, field_id: int, days: int) -> None:
    """In a group it covers only what was sent there, and names no field."""
    if farmer_id != turn.farmer.id:
        raise not_yours()
    if field_id and turn.group:
        raise out_of_date()
    field = own_field(turn, field_id) if field_id else None
    scope = last(days, farmer_id, field_id or None, turn.group)
    report = summary_message(turn.context, farmer_id, scope, field.name if field else _("Report"))
    periods = [
        button(_(word), "report", farmer_id, field_id, length)
        for word in list(_PERIODS)[:3]
        if (length := _days_in(word, field)) != days
    ]
    owned = fields.of_farmer(turn.db, farmer_id) if turn.is_private else []
    others = (
        button(f"📍 {name}", "report", farmer_id, place, days)
        for place, name in ({0: _("All fields")} | {x.id: x.name for x in owned}).items()
        if place != field_id
    )
    turn.say(_with_buttons(report, [periods, *in_rows(others, 2)]))


@on_command("overview", "admin", (2, N_("All farmers")))
def overview(turn: Turn, wish: str) -> None:
    days = _period(wish, None) if wish else DEFAULT_DAYS
    if days is None:
        raise _misunderstood(turn)
    jobs.add(turn.db, "overview", turn.farmer.id, turn.chat, turn.reply_to, source=str(days))


@on_command("metrics", "admin", (3, N_("Metrics")))
def metrics(turn: Turn) -> None:
    jobs.add(turn.db, "metrics", turn.farmer.id, turn.chat, turn.reply_to, source="7")


def send_metrics(context: Context, since: float) -> None:
    """Covers a week, or back to the last report if that is longer ago."""
    days = str(max(7, round((time.time() - since) / DAY)))
    for admin in context.staff_on_telegram("admin"):
        if admin.reachable:
            jobs.add(context.db, "metrics", admin.id, admin.account, None, source=days)


def send_digest(context: Context, farmer_id: int) -> None:
    def compose() -> Message:
        report = summary_message(context, farmer_id, last(7, farmer_id), _("Your week"))
        stop = button("🔕 " + _("Stop these messages"), "set", "digest", 0)
        return report.model_copy(update={"buttons": [[stop]], "bulk": True})

    context.tell(farmers.get(context.db, farmer_id), compose)


def _with_buttons(message: Message, rows: list[list[Button]]) -> Message:
    return message.model_copy(update={"buttons": rows})


def _parse(turn: Turn, wish: str) -> tuple[Field | None, int]:
    """`[field] [period]`, where a field's name may itself look like a period."""
    words = wish.split()
    for cut in range(len(words), max(-1, len(words) - 4), -1):
        name, rest = " ".join(words[:cut]), " ".join(words[cut:])
        field = named(turn, name) if name and turn.is_private else None
        days = _period(rest, field) if rest else DEFAULT_DAYS
        if days and (field or not name):
            return field, days
    raise _misunderstood(turn)


def _period(text: str, field: Field | None) -> int | None:
    text = folded(text).removeprefix("last ").removeprefix("this ")
    if text == "all":
        return MOST_DAYS
    for word in _PERIODS:
        if text in (word.lower(), folded(_(word))):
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
