"""/field: make, switch, describe and delete fields. Nobody needs one before scanning."""

from datetime import date, timedelta
from itertools import count

import regex

from bot.chat.handlers import outbreaks
from bot.chat.messages import Button, Message, Place, button, in_rows
from bot.chat.routes import on_command, on_tap, on_typed
from bot.chat.turn import Refusal, Turn, out_of_date
from bot.chat.typed_dates import possible_dates, today
from bot.chat.typed_places import place_in
from bot.chat.typed_text import folded, one_line
from bot.content.language import N_, _, day
from bot.content.layout import lines
from storage import fields
from storage.fields import Field

LONGEST_NAME = 40
"""In letters as a reader sees them. One of Bengali or Hindi is often several code points."""
MOST_CODE_POINTS = 4 * LONGEST_NAME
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
        switch(turn, _named_or_new(turn, name))
    elif turn.farmer.field_id:
        switch(turn, turn.farmer.field_id)
    else:
        turn.say(_no_field(turn))


@on_tap("field", "private")
def switch(turn: Turn, field_id: int) -> None:
    field = own_field(turn, field_id)
    turn.toast = _("From now on, scans go to {name}.", name=field.name)
    turn.change(field_id=field_id)
    turn.rewrite(_card(turn, field_id))


@on_tap("adopt", "private")
def adopt(turn: Turn, field_id: int) -> None:
    fields.adopt_loose_cases(turn.db, turn.farmer.id, own_field(turn, field_id).id)
    turn.toast = _("Saved")
    turn.rewrite(_card(turn, field_id))


@on_tap("name", "private")
def ask_name(turn: Turn, field_id: int) -> None:
    """Of a new field if `field_id` is 0."""
    turn.expect("name", own_field(turn, field_id).id if field_id else 0)
    ready_made = [] if field_id else [[button(_ready_made_name(turn), "numbered")]]
    turn.say(Message(text=_("Type a name for the field."), buttons=ready_made))


@on_tap("numbered", "private")
def take_ready_made_name(turn: Turn) -> None:
    if turn.expectation() != ("name", 0):
        raise out_of_date()
    turn.stop_expecting()
    command(turn, _ready_made_name(turn))


@on_typed("name")
def take_name(turn: Turn, field_id: int, name: str) -> None:
    if not field_id:
        command(turn, name)
        return
    if (namesake := named(turn, name)) and namesake.id != field_id:
        raise Refusal(_("You already have a field with that name."))
    fields.update(turn.db, own_field(turn, field_id).id, name=_checked(name))
    turn.say(_card(turn, field_id))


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
    if not field_id and not turn.farmer.field_id:
        turn.change(field_id=_named_or_new(turn, _("My field")))
    field = own_field(turn, field_id or turn.farmer.field_id or 0)
    fields.update(turn.db, field.id, latitude=place.latitude, longitude=place.longitude)
    turn.say(Message(text=_("Location saved."), ends_location_request=True))
    turn.say(_card(turn, field.id))
    outbreaks.offer_warnings(turn)


@on_typed("place")
def take_typed_place(turn: Turn, field_id: int, text: str) -> None:
    if (place := place_in(text)) is None:
        raise Refusal(_("Share your location, or type it, like 23.81, 90.41."))
    take_place(turn, field_id, place)


@on_tap("planting", "private")
def ask_planting(turn: Turn, field_id: int) -> None:
    turn.expect("planting", own_field(turn, field_id).id)
    choices = (button(str(weeks), "planted", field_id, weeks) for weeks in range(15))
    text = _("How many weeks ago did you plant? Or type the date, like {example}.", example=today())
    turn.say(Message(text=text, buttons=in_rows(choices, 5)))


@on_tap("planted", "private")
def planted_weeks_ago(turn: Turn, field_id: int, weeks: int) -> None:
    planted_on(turn, field_id, (today() - timedelta(weeks=min(weeks, 52))).toordinal())


@on_tap("planted_on", "private")
def planted_on(turn: Turn, field_id: int, ordinal: int) -> None:
    if not 0 < ordinal <= today().toordinal() + 1:
        raise out_of_date()
    planted = date.fromordinal(ordinal).isoformat()
    fields.update(turn.db, own_field(turn, field_id).id, planted=planted)
    if turn.expectation() == ("planting", field_id):
        turn.stop_expecting()
    turn.rewrite(_card(turn, field_id))


@on_typed("planting")
def take_planting(turn: Turn, field_id: int, text: str) -> None:
    match possible_dates(text):
        case []:
            raise Refusal(
                _(
                    "I cannot tell which day in the past year that is. "
                    "Type the year, month and day, like {example}.",
                    example=today(),
                )
            )
        case [planted]:
            planted_on(turn, field_id, planted.toordinal())
        case readings:
            choices = [[button(day(x), "planted_on", field_id, x.toordinal())] for x in readings]
            turn.say(Message(text=_("Which day do you mean?"), buttons=choices))


@on_tap("drop_field", "private")
def ask_to_delete(turn: Turn, field_id: int) -> None:
    name = own_field(turn, field_id).name
    choices = [
        button("🗑 " + _("Delete"), "delete_field", field_id, 1),
        button(_("No"), "delete_field", field_id, 0),
    ]
    text = _("Delete this field? Its scans stay in your history.")
    turn.rewrite(Message(title=name, text=text, buttons=[choices]))


@on_tap("delete_field", "private")
def delete(turn: Turn, field_id: int, sure: bool) -> None:
    field = own_field(turn, field_id)
    if not sure:
        turn.rewrite(_card(turn, field.id))
        return
    fields.erase(turn.db, field.id)
    if turn.farmer.field_id == field.id:
        turn.change(field_id=None)
    turn.rewrite(Message(text=_("Deleted."), buttons=_other_fields(turn, field.id)))


def _checked(name: str) -> str:
    if not (name := one_line(name)):
        raise Refusal(_("Type a name for the field."))
    if len(name) > MOST_CODE_POINTS or len(regex.findall(r"\X", name)) > LONGEST_NAME:
        raise Refusal(_("That is too long. Use at most {count} letters.", count=LONGEST_NAME))
    return name


def _named_or_new(turn: Turn, name: str) -> int:
    if field := named(turn, name):
        return field.id
    if len(fields.of_farmer(turn.db, turn.farmer.id)) >= MOST_FIELDS:
        raise Refusal(_("You can have at most {count} fields.", count=MOST_FIELDS))
    return fields.add(turn.db, turn.farmer.id, _checked(name))


def _ready_made_name(turn: Turn) -> str:
    names = (_("Field {number}", number=number) for number in count(1))
    return next(name for name in names if not named(turn, name))


def _no_field(turn: Turn) -> Message:
    text = _("You can scan without a field. Add one to get a separate report for it.")
    return Message(title=_("Fields"), text=text, buttons=_other_fields(turn, 0))


def _other_fields(turn: Turn, field_id: int) -> list[list[Button]]:
    others = (x for x in fields.of_farmer(turn.db, turn.farmer.id) if x.id != field_id)
    switches = in_rows((button(f"➡️ {field.name}", "field", field.id) for field in others), 2)
    return [*switches, [button("➕ " + _("New field"), "name", 0)]]


def _card(turn: Turn, field_id: int) -> Message:
    field = own_field(turn, field_id)
    rows = [
        [
            button("📍 " + _("Location"), "place", field_id),
            button("🌱 " + _("Planting date"), "planting", field_id),
        ],
        [
            button("✏️ " + _("Rename"), "name", field_id),
            button("🗑 " + _("Delete"), "drop_field", field_id),
        ],
        [button("📷 " + _("Put new scans here"), "field", field_id)],
    ]
    if loose := fields.count_loose_cases(turn.db, turn.farmer.id):
        words = _("Move earlier scans here ({count})", count=loose)
        rows.append([button(words, "adopt", field_id)])
    planted = field.planted and day(date.fromisoformat(field.planted))
    text = lines(
        # A card stays in the chat for good, so it says only what stays true.
        _("Scans are kept under the field that you chose last."),
        f"📍 {field.latitude:.4f}, {field.longitude:.4f}" if field.latitude is not None else None,
        "🌱 " + _("Planted: {date}", date=planted) if planted else None,
    )
    return Message(title=field.name, text=text, buttons=[*rows, *_other_fields(turn, field_id)])
