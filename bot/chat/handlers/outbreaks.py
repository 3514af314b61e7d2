"""Warns neighbours, once an admin agrees, when several farmers confirm the same problem."""

import time

from bot.cases.log import Case
from bot.chat import broadcasting
from bot.chat.context import Context
from bot.chat.messages import Message, button
from bot.chat.routes import on_tap
from bot.chat.turn import Refusal, Turn, out_of_date
from bot.content.language import _
from bot.content.loader import content
from bot.content.names import name_of
from storage import alerts, fields
from storage.alerts import Alert, Circle

WITNESSES = 3
RECENT_DAYS = 14


def look_for_outbreak(context: Context, case: Case) -> None:
    field = fields.get(context.db, case.row.field_id)
    if not field or field.latitude is None or field.longitude is None:
        return
    circle = Circle(field.latitude, field.longitude, context.settings.alert_km)
    since = time.time() - RECENT_DAYS * 86400
    for label, basis in case.state.findings.items():
        if basis == "model" or label not in content().problems:
            continue
        count = len(alerts.witnesses(context.db, label, circle, since))
        if count >= WITNESSES and not alerts.already_proposed(context.db, label, circle, since):
            _propose(context, label, circle, count)


@on_tap("alert", "admin")
def decide(turn: Turn, alert_id: int, send: bool) -> None:
    label = _undecided(turn.context, alert_id).label
    text = _("Farmers warned: {count}", count=settle(turn.context, alert_id, send))
    turn.rewrite(Message(title=name_of(label), text=text))


def settle(context: Context, alert_id: int, send: bool) -> int:
    """Returns the number of farmers warned."""
    alert = _undecided(context, alert_id)
    alerts.decide(context.db, alert_id, send)
    circle = Circle(alert.latitude, alert.longitude, context.settings.alert_km)
    return broadcasting.warn(context, alert.label, circle) if send else 0


def offer_warnings(turn: Turn) -> None:
    """Once, to a farmer who has just given a location."""
    if turn.farmer.alerts or turn.farmer.alerts_offered or not turn.context.has_experts:
        return
    turn.change(alerts_offered=True)
    choices = [button("🔔 " + _("Yes"), "warnings", 1), button(_("No"), "warnings", 0)]
    text = _("Shall I warn you when a problem spreads near your field?")
    turn.say(Message(text=text, buttons=[choices]))


@on_tap("warnings", "private")
def choose_warnings(turn: Turn, wanted: bool) -> None:
    turn.change(alerts=wanted)
    choice = f"{'✅' if wanted else '⬜'} {_('Warnings of problems nearby')}"
    turn.rewrite(Message(text=f"{choice} /settings"))


def _undecided(context: Context, alert_id: int) -> Alert:
    alert = alerts.get(context.db, alert_id)
    if alert is None or time.time() - alert.created > RECENT_DAYS * 86400:
        raise out_of_date()
    if alert.state != "proposed":
        raise Refusal(_("An admin has already decided this."))
    return alert


def _propose(context: Context, label: str, circle: Circle, count: int) -> None:
    alert_id = alerts.add(context.db, label, circle)
    km, place = f"{circle.kilometres:g}", f"{circle.latitude:.2f}, {circle.longitude:.2f}"
    context.tell_admins(
        lambda: Message(
            title="⚠️ " + _("Possible outbreak: {name}", name=name_of(label)),
            text=_(
                "{count} farmers within {km} km of {place} confirmed it in the last {days} days. "
                "Warn their neighbours? The warning names no person and no place.",
                count=count,
                km=km,
                place=place,
                days=RECENT_DAYS,
            ),
            buttons=[
                [button(_("Yes"), "alert", alert_id, 1), button(_("No"), "alert", alert_id, 0)]
            ],
        )
    )
