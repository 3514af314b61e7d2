"""/field: create, switch and describe fields. Nobody needs one before scanning."""

import re
from datetime import UTC, date, datetime, timedelta

from bot.chat.messages import Message, Place, button, in_rows
from bot.chat.routes import on_command, on_tap, on_typed
from bot.chat.turn import Refusal, Turn, out_of_date
from bot.chat.typed_text import folded, one_line
from bot.content.language import N_, _, day
from bot.content.layout import lines
from storage import fields
from storage.fields import Field

LONGEST_NAME = 40
MOST_FIELDS = 30


def named(turn: Turn, name: str) -> Field | None:
    owned = fields.of_farmer(turn.db, turn.farmer.id)
    return next((field for field in owned if folded(field.name) == folded(name)), None)


def own_field(turn: Turn, field_id: int) -> Field:
    field = fields.get(turn.db, field_id)
    if field is None or field.farmer_id != turn.farmer.id:
        raise out_of_date()
    return field


@on_command("field", "private", (40, N_("Fields")))
def command(turn: Turn, name: str) -> None:
    """With a name, switch to that field, making it if need be."""
    if name:
        field = named(turn, name)
        switch(turn, field.id if field else _create(turn, name))
    else:
        turn.say(_menu(turn))


@on_tap("field", "private")
def switch(turn: Turn, field_id: int) -> None:
    turn.change(field_id=own_field(turn, field_id).id)
    turn.rewrite(_menu(turn))


@on_tap("adopt", "private")
def adopt(turn: Turn, field_id: int) -> None:
    fields.adopt_loose_cases(turn.db, turn.farmer.id, own_field(turn, field_id).id)
    turn.toast = _("Saved")
    turn.rewrite(_menu(turn))


@on_tap("name", "private")
def ask_name(turn: Turn, field_id: int) -> None:
    """Of a new field if `field_id` is 0."""
    turn.expect("name", own_field(turn, field_id).id if field_id else 0)
    turn.say(Message(text=_("Type a name for the field.")))


@on_typed("name")
def take_name(turn: Turn, field_id: int, name: str) -> None:
    if not field_id:
        command(turn, name)
        return
    if (namesake := named(turn, name)) and namesake.id != field_id:
        raise Refusal(_("You already have a field with that name."))
    fields.update(turn.db, own_field(turn, field_id).id, name=_checked(name))
    turn.say(_menu(turn))


@on_tap("place", "private")
def ask_place(turn: Turn, field_id: int) -> None:
    turn.expect("place", own_field(turn, field_id).id)
    text = _(
        "Stand in the field and share your location. Only admins see it. "
        "It is used to warn farmers of problems nearby."
    )
    turn.say(Message(text=text, location_button="📍 " + _("Share location")))


def take_place(turn: Turn, field_id: int, place: Place) -> None:
    """For the field that was asked about, or else the current one."""
    field_id = field_id or turn.farmer.field_id or _create(turn, _("My field"))
    fields.update(turn.db, field_id, latitude=place.latitude, longitude=place.longitude)
    turn.change(field_id=field_id)
    turn.say(Message(text=_("Location saved."), ends_location_request=True))
    turn.say(_menu(turn))


@on_typed("place")
def take_typed_place(turn: Turn, field_id: int, text: str) -> None:
    match = re.fullmatch(r"(-?\d{1,2}\.\d+)[,;\s]+(-?\d{1,3}\.\d+)", text)
    if not match or abs(float(match[1])) > 90 or abs(float(match[2])) > 180:
        raise Refusal(_("Share your location, or type it, like 23.81, 90.41."))
    take_place(turn, field_id, Place(float(match[1]), float(match[2])))


@on_tap("planting", "private")
def ask_planting(turn: Turn, field_id: int) -> None:
    turn.expect("planting", own_field(turn, field_id).id)
    choices = (button(str(weeks), "planted", field_id, weeks) for weeks in range(15))
    text = _(
        "How many weeks ago did you plant? Or type the date, like {example}.",
        example=_today().isoformat(),
    )
    turn.say(Message(text=text, buttons=in_rows(choices, 5)))


@on_tap("planted", "private")
def planted_weeks_ago(turn: Turn, field_id: int, weeks: int) -> None:
    _set_planting(turn, field_id, _today() - timedelta(weeks=min(weeks, 52)))


@on_typed("planting")
def take_planting(turn: Turn, field_id: int, text: str) -> None:
    numbers = [int(number) for number in re.findall(r"\d{1,8}", text)]
    if text.isdecimal() and numbers[0] <= 52:
        planted_weeks_ago(turn, field_id, numbers[0])
        return
    readings = _possible_dates(numbers)
    if len(readings) != 1:
        raise Refusal(
            _(
                "I cannot tell which day in the past year that is. "
                "Type the year, month and day, like {example}.",
                example=_today().isoformat(),
            )
        )
    _set_planting(turn, field_id, readings.pop())


def _possible_dates(numbers: list[int]) -> set[date]:
    if len(numbers) != 3:
        return set()
    first, second, third = numbers
    orders = [numbers] if first > 31 else [[third, second, first], [third, first, second]]
    readings = set()
    for year, month, day_of_month in orders:
        try:
            readings.add(date(year + 2000 if year < 100 else year, month, day_of_month))
        except ValueError:
            continue
    return {reading for reading in readings if -1 <= (_today() - reading).days <= 366}


def _set_planting(turn: Turn, field_id: int, planted: date) -> None:
    fields.update(turn.db, own_field(turn, field_id).id, planted=planted.isoformat())
    turn.rewrite(_menu(turn))


def _today() -> date:
    return datetime.now(UTC).astimezone().date()


def _checked(name: str) -> str:
    name = one_line(name)
    if not name:
        raise Refusal(_("Type a name for the field."))
    if len(name) > LONGEST_NAME:
        raise Refusal(_("That is too long. Use at most {count} letters.", count=LONGEST_NAME))
    return name


def _create(turn: Turn, name: str) -> int:
    if len(fields.of_farmer(turn.db, turn.farmer.id)) >= MOST_FIELDS:
        raise Refusal(_("You can have at most {count} fields.", count=MOST_FIELDS))
    return fields.add(turn.db, turn.farmer.id, _checked(name))


def _menu(turn: Turn) -> Message:
    current = fields.get(turn.db, turn.farmer.field_id)
    new = [button("➕ " + _("New field"), "name", 0)]
    if current is None:
        text = _("You can scan without a field. Add one to get a separate report for it.")
        return Message(title=_("Fields"), text=text, buttons=[new])
    others = (field for field in fields.of_farmer(turn.db, turn.farmer.id) if field != current)
    rows = [
        *in_rows((button(f"➡️ {field.name}", "field", field.id) for field in others), 2),
        [
            button("📍 " + _("Location"), "place", current.id),
            button("🌱 " + _("Planting date"), "planting", current.id),
        ],
        [button("✏️ " + _("Rename"), "name", current.id), *new],
    ]
    if loose := fields.count_loose_cases(turn.db, turn.farmer.id):
        words = _("Move earlier scans here ({count})", count=loose)
        rows.append([button(words, "adopt", current.id)])
    planted = current.planted and day(date.fromisoformat(current.planted))
    text = lines(
        _("New scans go to this field."),
        "📍 " + _("Location saved.") if current.latitude is not None else None,
        "🌱 " + _("Planted: {date}", date=planted) if planted else None,
    )
    return Message(title=current.name, text=text, buttons=rows)
