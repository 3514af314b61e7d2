"""The admins' queue. A verdict, and any note, goes straight back to the farmer."""

from bot.cases.state import CaseState
from bot.chat import outbreaks
from bot.chat.cards import all_labels, card
from bot.chat.messages import Button, Message, button, in_rows, lines
from bot.chat.turn import Refusal, Turn, out_of_date
from bot.content.advice import ADVICE, name_of
from bot.content.language import _
from storage import cases, farmers, fields, reviews
from storage.feedback import Feedback

LONGEST_NOTE = 500


def command(turn: Turn) -> None:
    show_next(turn, 0)


def show_next(turn: Turn, after: int) -> None:
    queue = reviews.waiting(turn.db)
    if not queue:
        turn.say(Message(text=_("No case is waiting for review.")))
        return
    show(turn, queue[(queue.index(after) + 1) % len(queue)] if after in queue else queue[0])


def show(turn: Turn, case_id: int) -> None:
    state = _case(turn, case_id)
    likeliest = dict.fromkeys([*state.findings, *list(state.answer.opinion.scores)[:3]])
    rows = [[_verdict(case_id, label)] for label in likeliest]
    rows.append([button("📋 " + _("All labels"), "verdicts", case_id), _next(case_id)])
    turn.say(_dossier(turn, state, rows), case_id)


def offer_all_labels(turn: Turn, case_id: int) -> None:
    state = _case(turn, case_id)
    rows = in_rows((_verdict(case_id, label) for label in all_labels(state)), 2)
    turn.rewrite(_dossier(turn, state, [*rows, [_next(case_id)]]), case_id)


def give_verdict(turn: Turn, case_id: int, label: str) -> None:
    state = _case(turn, case_id)
    if label not in all_labels(state):
        raise out_of_date()
    if state.latest("review") != Feedback("review", label):
        is_news = reviews.is_asked(turn.db, case_id) or list(state.findings) != [label]
        state = state.after(turn.db, Feedback("review", label))
        reviews.finish(turn.db, case_id)
        outbreaks.look_for_outbreak(turn.context, state)
        if is_news:
            _tell_farmer(turn, state)
    turn.expect("note", case_id)
    told = Message(
        title=name_of(label),
        text=_("Saved. To send the farmer a note, type it now."),
        buttons=[[button("✏️ " + _("Change"), "verdicts", case_id), _next(case_id)]],
        attachment=state.answer.picture,
    )
    turn.rewrite(told, case_id)


def add_note(turn: Turn, case_id: int, text: str) -> None:
    if len(text) > LONGEST_NOTE:
        raise Refusal(_("That is too long. Use at most {count} letters.", count=LONGEST_NOTE))
    state = _case(turn, case_id).after(turn.db, Feedback("note", detail=text))
    _tell_farmer(turn, state)
    turn.say(Message(text=_("The farmer has your note."), buttons=[[_next(case_id)]]))


def _case(turn: Turn, case_id: int) -> CaseState:
    case = cases.get(turn.db, case_id)
    if case is None or case.answer is None:
        raise out_of_date()
    return CaseState.of(turn.db, case)


def _tell_farmer(turn: Turn, state: CaseState) -> None:
    farmer = farmers.get(turn.db, state.case.farmer_id)
    turn.context.tell(farmer, lambda: card(turn.context, state))


def _dossier(turn: Turn, state: CaseState, rows: list[list[Button]]) -> Message:
    farmer = farmers.get(turn.db, state.case.farmer_id)
    field = fields.get(turn.db, state.case.field_id)
    top = list(state.answer.opinion.scores.items())[:3]
    claimed = [label for label, basis in state.findings.items() if basis == "farmer"]
    checks = (
        f"🔍 {_(ADVICE.checks[check].question)} {_('Yes') if answer == 'yes' else _('No')}"
        for check, answer in state.check_answers.items()
        if check in ADVICE.checks
    )
    return Message(
        title=_(
            "Case {number} (waiting: {count})",
            number=state.case.id,
            count=len(reviews.waiting(turn.db)),
        ),
        text=lines(
            f"👤 {farmer.name or farmer.id}" + (f" 📍 {field.name}" if field else ""),
            _("Model: {text}", text=", ".join(f"{name_of(x)} {score:.0%}" for x, score in top)),
            _("Farmer: {text}", text=", ".join(map(name_of, claimed))) if claimed else None,
            *checks,
            _("What is it?"),
        ),
        buttons=rows,
        attachment=state.answer.picture,
    )


def _verdict(case_id: int, label: str) -> Button:
    return button(name_of(label), "verdict", case_id, label)


def _next(case_id: int) -> Button:
    return button("⏭ " + _("Next case"), "next", case_id)
