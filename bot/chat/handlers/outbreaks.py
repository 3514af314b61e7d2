"""Warns neighbours, once an admin agrees, when several farmers confirm the same problem."""

import time

from bot.cases.log import Case
from bot.chat.context import Context
from bot.chat.messages import Message, button
from bot.chat.routes import on_tap
from bot.chat.turn import Refusal, Turn, out_of_date
from bot.content.language import _
from bot.content.layout import paragraphs
from bot.content.loader import content
from bot.content.names import name_of
from storage import alerts, farmers, fields
from storage.alerts import Circle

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
    alert = alerts.get(turn.db, alert_id)
    if alert is None or time.time() - alert.created > RECENT_DAYS * 86400:
        raise out_of_date()
    if alert.state != "proposed":
        raise Refusal(_("An admin has already decided this."))
    alerts.decide(turn.db, alert_id, send)
    circle = Circle(alert.latitude, alert.longitude, turn.context.settings.alert_km)
    neighbours = alerts.subscribers(turn.db, circle) if send else set()
    for farmer_id in sorted(neighbours):
        turn.context.tell(farmers.get(turn.db, farmer_id), lambda: _warning(alert.label))
    text = _("Farmers warned: {count}", count=len(neighbours))
    turn.rewrite(Message(title=name_of(alert.label), text=text))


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


def _warning(label: str) -> Message:
    return Message(
        title="⚠️ " + _("Found in your area: {name}", name=name_of(label)),
        text=paragraphs(
            _("Walk your field and send me a photo of anything like this:"),
            _(content().problems[label].signs),
        ),
        buttons=[[button("🔕 " + _("Stop these messages"), "set", "alerts", 0)]],
    )
