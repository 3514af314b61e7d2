"""/history: a farmer's past cases, a page at a time."""

from datetime import UTC, datetime

from bot.cases import log
from bot.cases.log import Case
from bot.chat.messages import Button, Message, button
from bot.chat.routes import on_command, on_tap
from bot.chat.turn import Turn, not_yours
from bot.content.language import N_, _, day
from bot.content.names import OTHER, name_of, picture_words
from storage import cases

PAGE = 6


@on_command("history", listing=(30, N_("Past scans")))
def command(turn: Turn) -> None:
    show_page(turn, turn.farmer.id, 0)


@on_tap("history")
def show_page(turn: Turn, farmer_id: int, page: int) -> None:
    if farmer_id != turn.farmer.id:
        raise not_yours()
    listed = cases.latest(turn.db, farmer_id, page * PAGE, PAGE + 1, turn.group)
    if not listed:
        turn.rewrite(Message(text=_("No scans yet. Send me a photo or a short clip of your rice.")))
        return
    rows = [[_entry(case)] for row in listed[:PAGE] if (case := log.load(turn.db, row.id))]
    paging = []
    if page:
        paging.append(button("⬅️ " + _("Newer"), "history", farmer_id, page - 1))
    if len(listed) > PAGE:
        paging.append(button(_("Older") + " ➡️", "history", farmer_id, page + 1))
    rows += [paging] if paging else []
    turn.rewrite(Message(title=_("Past scans"), text=_("Tap one to see it again."), buttons=rows))


def _entry(case: Case) -> Button:
    state, opinion = case.state, case.state.assessment.opinion
    when = day(datetime.fromtimestamp(case.row.created, UTC).astimezone())
    if label := state.main_label:
        what = name_of(label) + ("" if state.findings[label] == "model" else " ✅")
    elif state.is_judged:
        what = name_of(OTHER)
    else:
        what = picture_words()["unsure" if state.key or not opinion else opinion.verdict]
    icon = {"photo": "📷", "clip": "🎞", "description": "💬"}[state.assessment.kind]
    return button(f"{icon} {when} · {what}", "show", case.id)
