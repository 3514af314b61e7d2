"""/history: a farmer's past cases, a page at a time."""

from datetime import UTC, datetime

from bot.cases.state import CaseState
from bot.chat.messages import Button, Message, button
from bot.chat.turn import Refusal, Turn
from bot.content.advice import OTHER, name_of, picture_words
from bot.content.language import _, day
from storage import cases

PAGE = 6


def command(turn: Turn) -> None:
    show_page(turn, turn.farmer.id, 0)


def show_page(turn: Turn, farmer_id: int, page: int) -> None:
    if farmer_id != turn.farmer.id:
        raise Refusal(_("Only the person who sent this can answer."))
    listed = cases.latest(turn.db, farmer_id, page * PAGE, PAGE + 1)
    if not listed:
        turn.rewrite(Message(text=_("No scans yet. Send me a photo or a short clip of your rice.")))
        return
    rows = [[_entry(CaseState.of(turn.db, case))] for case in listed[:PAGE]]
    paging = []
    if page:
        paging.append(button("⬅️ " + _("Newer"), "history", farmer_id, page - 1))
    if len(listed) > PAGE:
        paging.append(button(_("Older") + " ➡️", "history", farmer_id, page + 1))
    rows += [paging] if paging else []
    turn.rewrite(Message(title=_("Past scans"), text=_("Tap one to see it again."), buttons=rows))


def _entry(state: CaseState) -> Button:
    answer = state.answer
    when = day(datetime.fromtimestamp(state.case.created, UTC).astimezone())
    if label := state.main_label:
        what = name_of(label) + ("" if state.findings[label] == "model" else " ✅")
    else:
        what = picture_words()[OTHER if answer.found else answer.opinion.verdict]
    icon = "🎞" if answer.kind == "clip" else "📷"
    return button(f"{icon} {when} · {what}", "show", state.case.id)
