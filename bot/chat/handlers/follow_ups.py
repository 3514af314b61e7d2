"""Asks once, some days after a problem was named, whether it is better."""

import time
from datetime import date

from bot.cases import deciding, log
from bot.cases.guidance import DAY
from bot.cases.log import Case
from bot.chat.cards import decision
from bot.chat.cards.parts import Rows, expert_rows
from bot.chat.context import API, Context
from bot.chat.messages import Message, button
from bot.chat.own_case import own_case
from bot.chat.routes import on_tap
from bot.chat.turn import Turn, out_of_date
from bot.content.language import _, day, speaking
from bot.content.layout import lines
from bot.content.loader import content
from bot.content.names import name_of, urgency_rank
from bot.reports.counts import OUTCOMES
from storage import farmers, fields, follow_ups

OLDEST_DAYS = 21
"""After a long outage, a case that is older than this is not asked about."""
AT_ONCE = 100
"""Keeps the transaction short. The rest are asked in the next round."""


def ask_those_due(context: Context) -> None:
    """Each farmer gets one a day at most, about their most urgent problem first."""
    db, now = context.db, time.time()
    due = [
        x
        for x in follow_ups.unasked(db, now - OLDEST_DAYS * DAY, now - DAY, without_chat=API)
        if x.label in content().problems
        and now >= x.last_look + deciding.rule_for(x.label).look_again_days * DAY
    ]
    most_urgent = {x.farmer_id: x for x in sorted(due, key=lambda x: urgency_rank(x.label))}
    for unasked in list(most_urgent.values())[:AT_ONCE]:
        farmer, case = farmers.get(db, unasked.farmer_id), log.load(db, unasked.case_id)
        assert case
        follow_ups.add(db, case.id, unasked.label)
        with speaking(farmer.language):
            private = Turn(context, farmer, farmer.account)
            private.say(_question(private, case, unasked.label), case.id)


@on_tap("went", "private")
def take_outcome(turn: Turn, case_id: int, label: str, outcome: str) -> None:
    case = own_case(turn, case_id)
    if outcome not in OUTCOMES or label not in case.state.findings:
        raise out_of_date()
    follow_ups.answer(turn.db, case_id, label, outcome)
    icon, word = OUTCOMES[outcome]
    rows, advice = Rows(), _("Look again in a week.")
    if outcome == "worse":
        rows, advice = expert_rows(turn, case), _("Show an adviser today.")
    if outcome != "better" and deciding.problem_of(case.state):
        rows.append([decision.offer(case, label)])
    turn.toast = _("Saved")
    text, buttons = lines(f"{icon} {_(word)}", advice), [*rows, *_choices(case, label, outcome)]
    turn.rewrite(Message(title=_subject(turn, case, label), text=text, buttons=buttons), case_id)


def _question(turn: Turn, case: Case, label: str) -> Message:
    seen = day(date.fromtimestamp(case.row.created))  # noqa: DTZ012
    return Message(
        title=_subject(turn, case, label),
        text=_("You found this on {date}. How is it now?", date=seen),
        buttons=_choices(case, label),
        bulk=True,
    )


def _choices(case: Case, label: str, chosen: str | None = None) -> Rows:
    outcomes = [
        button(f"{'✅' if x == chosen else icon} {_(word)}", "went", case.id, label, x)
        for x, (icon, word) in OUTCOMES.items()
    ]
    return [outcomes, [button("🔕 " + _("Stop these messages"), "set", "follow_ups", 0)]]


def _subject(turn: Turn, case: Case, label: str) -> str:
    field = fields.get(turn.db, case.row.field_id)
    return name_of(label) + (f" · {field.name}" if field else "")
