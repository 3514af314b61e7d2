"""/announce: an admin writes to all farmers, or to those near a place or with a problem."""

from dataclasses import replace

from bot.chat import broadcasting
from bot.chat.cards.parts import Rows
from bot.chat.messages import Message, button, in_rows
from bot.chat.routes import on_command, on_tap, on_typed
from bot.chat.turn import Refusal, Turn, out_of_date
from bot.chat.typed_places import place_in
from bot.content.language import N_, _
from bot.content.layout import lines, paragraphs
from bot.content.names import NO_PROBLEM, name_of
from bot.reports.geography.places import area_name, place_name
from bot.reports.summary import last
from storage import activity, broadcasts
from storage.alerts import Circle
from storage.broadcasts import Audience

CHOICES = 12
"""The busiest places and the commonest problems get a button."""


@on_command("announce", "admin", (7, N_("Write to many farmers")))
def command(turn: Turn, text: str) -> None:
    if text:
        take_text(turn, 0, text)
    else:
        turn.expect("announcement")
        turn.say(Message(text=_("Type your message.")))


@on_typed("announcement", "admin")
def take_text(turn: Turn, _subject: int, text: str) -> None:
    assert turn.member
    preview(turn, broadcasting.draft(turn.context, text, Audience(), turn.member.id))


@on_tap("draft", "admin")
def preview(turn: Turn, draft_id: int) -> None:
    turn.stop_expecting()
    draft = broadcasting.unsent(turn.db, draft_id)
    count = broadcasting.count_readers(turn.db, draft.audience)
    send = button("📣 " + _("Send to {count}", count=count), "send_draft", draft_id, count)
    rows = [
        [
            button("📍 " + _("Near a place"), "draft_places", draft_id),
            button("🌾 " + _("With a problem"), "draft_labels", draft_id),
        ],
        [*([send] if count else []), button("✖️ " + _("Cancel"), "drop_draft", draft_id)],
    ]
    shown = broadcasting.as_message(draft)
    text = paragraphs(shown.text, _readers(draft.audience, count))
    turn.rewrite(Message(title=shown.title, text=text, buttons=rows))


@on_tap("draft_places", "admin")
def offer_places(turn: Turn, draft_id: int) -> None:
    areas = activity.busiest_areas(turn.db, CHOICES)
    rows = in_rows((button(area_name(x), "draft_place", draft_id, x) for x in areas), 1)
    _offer(turn, draft_id, _choose_or_type(), rows, "draft_place")
    turn.expect("draft_place", draft_id)


@on_tap("draft_place", "admin")
@on_typed("draft_place", "admin")
def choose_place(turn: Turn, draft_id: int, text: str) -> None:
    """No text means everywhere."""
    if not (place := place_in(text)) and text:
        raise Refusal(_choose_or_type())
    kilometres = turn.context.settings.alert_km
    near = Circle(place.latitude, place.longitude, kilometres) if place else None
    audience = broadcasting.unsent(turn.db, draft_id).audience
    broadcasts.address(turn.db, draft_id, replace(audience, near=near))
    preview(turn, draft_id)


@on_tap("draft_labels", "admin")
def offer_labels(turn: Turn, draft_id: int) -> None:
    choices = (button(name_of(x), "draft_label", draft_id, x) for x in _recent_problems(turn))
    _offer(turn, draft_id, _("With a problem"), in_rows(choices, 1), "draft_label")


@on_tap("draft_label", "admin")
def choose_label(turn: Turn, draft_id: int, label: str) -> None:
    if label and label not in _recent_problems(turn):
        raise out_of_date()
    audience = broadcasting.unsent(turn.db, draft_id).audience
    broadcasts.address(turn.db, draft_id, replace(audience, label=label or None))
    preview(turn, draft_id)


@on_tap("send_draft", "admin")
def send(turn: Turn, draft_id: int, previewed_count: int) -> None:
    draft = broadcasting.unsent(turn.db, draft_id)
    if broadcasting.count_readers(turn.db, draft.audience) != previewed_count:
        turn.toast = _("This has changed. Here is the latest.")
        preview(turn, draft_id)
        return
    readers = _readers(draft.audience, broadcasting.send(turn.context, draft_id))
    turn.rewrite(Message(title="✅ " + _("Sent"), text=paragraphs(draft.text, readers)))


@on_tap("drop_draft", "admin")
def cancel(turn: Turn, draft_id: int) -> None:
    broadcasts.drop_draft(turn.db, broadcasting.unsent(turn.db, draft_id).id)
    turn.rewrite(Message(text=_("Deleted.")))


def _offer(turn: Turn, draft_id: int, text: str, rows: Rows, verb: str) -> None:
    ends = [button(_("Everyone"), verb, draft_id, ""), button("↩️ " + _("Back"), "draft", draft_id)]
    turn.rewrite(Message(text=text, buttons=[*rows, ends]))


def _choose_or_type() -> str:
    return _("Choose a place, or type it, like 23.81, 90.41.")


def _recent_problems(turn: Turn) -> list[str]:
    found = activity.findings_by_label(turn.db, last(broadcasts.PROBLEM_DAYS))
    commonest = (x["label"] for x in sorted(found, key=lambda x: -x["farmers"]))
    return [label for label in commonest if label not in NO_PROBLEM][:CHOICES]


def _readers(audience: Audience, count: int) -> str:
    near = audience.near
    return lines(
        f"📍 {place_name(near.latitude, near.longitude)} ≤ {near.kilometres:g} km"
        if near
        else None,
        audience.label and f"🌾 {name_of(audience.label)}",
        "👥 " + _("Readers: {count}", count=count),
    )
