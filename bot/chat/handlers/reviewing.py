"""Asking an expert, and the experts' queue in a chat."""

from bot.cases import log, review_queue
from bot.cases.log import Case
from bot.chat import verdicts
from bot.chat.cards import label_menu
from bot.chat.cards.card import redraw
from bot.chat.cards.parts import Rows
from bot.chat.cards.picture import all_photos, picture_of
from bot.chat.messages import Button, Message, button
from bot.chat.own_case import own_case
from bot.chat.routes import on_command, on_tap, on_typed
from bot.chat.turn import Refusal, Turn, out_of_date
from bot.content.language import N_, _
from bot.content.layout import lines
from bot.content.loader import content
from bot.content.names import name_of
from storage import farmers, fields, reviews

LONGEST_NOTE = 500


@on_tap("ask")
def ask_expert(turn: Turn, case_id: int) -> None:
    case = own_case(turn, case_id)
    if not turn.context.has_experts:
        raise out_of_date()
    urgent = review_queue.urgent_suspect(case.state)
    if reviews.ask(turn.db, case_id, turn.chat, bool(urgent)) and urgent:
        turn.context.tell_experts(
            lambda: Message(
                text="🚨 " + _("An urgent case awaits review: {name}.", name=name_of(urgent)),
                buttons=[[button(_("Review it"), "review", case_id)]],
            )
        )
    turn.toast = _("An expert will look at this and answer here.")
    redraw(turn, case)


@on_command("review", "expert", (1, N_("Cases that wait for an expert")))
def command(turn: Turn) -> None:
    show_next(turn, 0)


@on_tap("next", "expert")
def show_next(turn: Turn, after: int) -> None:
    queue = reviews.waiting(turn.db)
    if not queue:
        turn.say(Message(text=_("No case is waiting for review.")))
        return
    show(turn, queue[(queue.index(after) + 1) % len(queue)] if after in queue else queue[0])


@on_tap("review", "expert")
def show(turn: Turn, case_id: int) -> None:
    turn.stop_expecting()
    turn.say(_first_choices(turn, _case(turn, case_id)), case_id)


@on_tap("verdicts", "expert")
def offer_all_labels(turn: Turn, case_id: int, group: str = "") -> None:
    case = _case(turn, case_id)
    rows = label_menu.grouped(
        case.state,
        group,
        lambda words, label: _verdict(words, case, label),
        lambda words, name: button(words, "verdicts", case_id, name),
    )
    back = [button("↩️ " + _("Back"), "verdicts", case_id)] if group else []
    turn.rewrite(_summary(turn, case, [*rows, [*back, _next(case_id)]]), case_id)


@on_tap("verdict", "expert")
def give_verdict(turn: Turn, case_id: int, label: str) -> None:
    case, expert = _case(turn, case_id), turn.member
    assert expert
    repeated = case.state.verdict == label and case.state.shown == case.state.assessment
    if not repeated and turn.offered_on not in (None, case.state.review_revision):
        turn.toast = _("This has changed. Here is the latest.")
        turn.rewrite(_first_choices(turn, case), case_id)
        return
    case = verdicts.give_verdict(turn.context, case, label, expert.id)
    turn.expect("note", case_id)
    told = Message(
        title=name_of(label),
        text=_("Saved. To send the farmer a note, type it now."),
        buttons=[[button("✏️ " + _("Change"), "verdicts", case_id), _next(case_id)]],
        attachment=picture_of(case.state),
    )
    turn.rewrite(told, case_id)


@on_typed("note", "expert")
def add_note(turn: Turn, case_id: int, text: str) -> None:
    if len(text) > LONGEST_NOTE:
        raise Refusal(_("That is too long. Use at most {count} letters.", count=LONGEST_NOTE))
    assert turn.member
    verdicts.add_note(turn.context, _case(turn, case_id), text, turn.member.id)
    turn.say(Message(text=_("The farmer has your note."), buttons=[[_next(case_id)]]))


def _case(turn: Turn, case_id: int) -> Case:
    if case := log.load(turn.db, case_id):
        return case
    raise out_of_date()


def _first_choices(turn: Turn, case: Case) -> Message:
    likeliest = dict.fromkeys([*case.state.findings, *label_menu.likeliest(case.state)[:3]])
    rows = [[_verdict(name_of(label), case, label)] for label in likeliest]
    rows.append([button("📋 " + _("All labels"), "verdicts", case.id), _next(case.id)])
    return _summary(turn, case, rows)


def _summary(turn: Turn, case: Case, rows: Rows) -> Message:
    state, questions = case.state, content().questions
    farmer = farmers.get(turn.db, case.row.farmer_id)
    field = fields.get(turn.db, case.row.field_id)
    scores = state.assessment.opinion.scores if state.assessment.opinion else {}
    top = ", ".join(f"{name_of(x)} {score:.0%}" for x, score in list(scores.items())[:3])
    answers = (
        f"🔍 {_(questions[x].text)} {_(questions[x].options[option].text)}"
        for x, option in state.answers.items()
        if x in questions and option in questions[x].options
    )
    claimed = [label for label, basis in (state.claims or {}).items() if basis == "farmer"]
    waiting = len(reviews.waiting(turn.db))
    return Message(
        title=_("Case {number} (waiting: {count})", number=case.id, count=waiting),
        text=lines(
            f"👤 {farmer.name or farmer.id}" + (f" 📍 {field.name}" if field else ""),
            _("Model: {text}", text=top) if top else None,
            _("Farmer: {text}", text=", ".join(map(name_of, claimed))) if claimed else None,
            *answers,
            _("An expert says so.") + f" {name_of(state.verdict)}" if state.verdict else None,
            _("What is it?"),
        ),
        buttons=rows,
        attachment=all_photos(state),
    )


def _verdict(words: str, case: Case, label: str) -> Button:
    return button(words, "verdict", case.id, label, revision=case.state.review_revision)


def _next(case_id: int) -> Button:
    return button("⏭ " + _("Next case"), "next", case_id)
