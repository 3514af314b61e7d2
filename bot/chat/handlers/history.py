"""/history: a farmer's past cases, a page at a time, to see again, move or delete."""

from datetime import UTC, datetime

from bot.cases import log
from bot.cases.log import Case
from bot.chat import intake
from bot.chat.cards.card import present, redraw
from bot.chat.cards.picture import gallery, picture_of
from bot.chat.handlers.fields import own_field
from bot.chat.messages import Button, Message, button, in_rows
from bot.chat.own_case import own_case
from bot.chat.routes import on_command, on_tap
from bot.chat.turn import Turn, not_yours
from bot.content.language import N_, _, day
from bot.content.layout import lines, paragraphs
from bot.content.names import OTHER, name_of, picture_words
from bot.reports.charts import BarChart
from storage import cases, erasures, fields, outbox

PAGE = 6
_ICONS = {"photo": "📷", "clip": "🎞", "description": "💬"}
_BASES = {"model": "", "check": " 🔍", "farmer": " ✅", "expert": " 🧑‍🌾"}


@on_command("history", listing=(30, N_("Past scans")))
def command(turn: Turn) -> None:
    show_page(turn, turn.farmer.id, 0)


@on_tap("history")
def show_page(turn: Turn, farmer_id: int, page: int) -> None:
    if farmer_id != turn.farmer.id:
        raise not_yours()
    rows = cases.latest(turn.db, farmer_id, page * PAGE, PAGE + 1, turn.group)
    listed = [case for row in rows[:PAGE] if (case := log.load(turn.db, row.id))]
    if page and not listed:  # Scans have been deleted since its button was drawn.
        show_page(turn, farmer_id, 0)
        return
    if not listed:
        turn.rewrite(Message(text=_("No scans yet. Send me a photo or a short clip of your rice.")))
        return
    entries = [[_entry(number, case)] for number, case in enumerate(listed, 1)]
    paging = []
    if page:
        paging.append(button("⬅️ " + _("Newer"), "history", farmer_id, page - 1))
    if len(rows) > PAGE:
        paging.append(button(_("Older") + " ➡️", "history", farmer_id, page + 1))
    # Without the clock, "1. 5 January" would read as one number.
    places = (f"{n}. 🕑 {_when_and_where(turn, case)}" for n, case in enumerate(listed, 1))
    turn.rewrite(
        Message(
            title=_("Past scans"),
            text=paragraphs(lines(*places), _("Tap one to see it again.")),
            buttons=[*entries, paging] if paging else entries,
            attachment=gallery([case.state for case in listed], turn.context.media, farmer_id),
        )
    )


@on_tap("show")
def show(turn: Turn, case_id: int) -> None:
    case = own_case(turn, case_id)
    filing = [button("🗂 " + _("Move or delete"), "file", case_id)]
    present(turn, case, [filing] if turn.is_private else [])


@on_tap("file", "private")
def offer_filing(turn: Turn, case_id: int) -> None:
    case = own_case(turn, case_id)
    others = (x for x in fields.of_farmer(turn.db, turn.farmer.id) if x.id != case.row.field_id)
    rows = in_rows((button(f"➡️ {x.name}", "move", case_id, x.id) for x in others), 2)
    rows.append([button("🗑 " + _("Delete"), "delete", case_id, 0), _back(case)])
    _ask(turn, case, _when_and_where(turn, case), rows)


@on_tap("move", "private")
def move(turn: Turn, case_id: int, field_id: int) -> None:
    cases.update(turn.db, own_case(turn, case_id).id, field_id=own_field(turn, field_id).id)
    turn.toast = _("Saved")
    redraw(turn, intake.reassess(turn.context, own_case(turn, case_id)))


@on_tap("delete", "private")
def delete(turn: Turn, case_id: int, sure: bool) -> None:
    case = own_case(turn, case_id)
    if not sure:
        # Back takes the place of Delete, so that a double tap deletes nothing.
        choices = [_back(case), button("🗑 " + _("Yes, delete it"), "delete", case_id, 1)]
        _ask(turn, case, _("Delete this scan and its pictures? This cannot be undone."), [choices])
        return
    erasures.erase(turn.db, "cases", case_id)
    _withdraw_copies(turn)
    turn.rewrite(Message(text=_("Deleted.")))


def _withdraw_copies(turn: Turn) -> None:
    """The lists and marked photos that the page keeps hold their own copies of scans."""
    for entry in outbox.of_farmer(turn.db, turn.farmer.id):
        made = Message.model_validate_json(entry.message).attachment
        is_copy = made and made.temporary and made.kind == "photo"
        if made and is_copy and not isinstance(made.drawing, BarChart):
            outbox.remove(turn.db, entry.id)
            erasures.add(turn.db, made.name.partition(".")[0])


def _ask(turn: Turn, case: Case, text: str, rows: list[list[Button]]) -> None:
    picture = picture_of(case.state)
    question = Message(title=_("Move or delete"), text=text, buttons=rows, attachment=picture)
    turn.rewrite(question, case.id)


def _back(case: Case) -> Button:
    return button("↩️ " + _("Back"), "back", case.id)


def _when_and_where(turn: Turn, case: Case) -> str:
    moment = datetime.fromtimestamp(case.row.created, UTC).astimezone()
    field = fields.get(turn.db, case.row.field_id) if turn.is_private else None
    return f"{day(moment)} {moment:%H:%M}" + (f" 📍 {field.name}" if field else "")


def _entry(number: int, case: Case) -> Button:
    state, opinion = case.state, case.state.assessment.opinion
    if label := state.main_label:
        what = name_of(label) + _BASES[state.findings[label]]
    elif state.is_judged:
        what = name_of(OTHER)
    elif creature := state.assessment.creature_name:
        what = creature
    else:
        what = _("Not sure") if state.key or not opinion else picture_words()[opinion.verdict]
    return button(f"{number}. {_ICONS[state.assessment.kind]} {what}", "show", case.id)
