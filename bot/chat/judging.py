"""The buttons under an answer: confirm, correct, check in the field, ask an expert."""

from bot.cases.field_checks import ANSWERS
from bot.cases.state import CaseState
from bot.chat import intake, outbreaks
from bot.chat.cards import all_labels, card, details, likeliest_others
from bot.chat.messages import Button, Message, button, in_rows
from bot.chat.turn import Refusal, Turn, out_of_date
from bot.content.advice import ADVICE, OTHER, is_urgent, name_of
from bot.content.language import _
from inference.labels import NOT_RICE
from storage import cases, jobs, reviews
from storage.feedback import Feedback


def own_case(turn: Turn, case_id: int) -> CaseState:
    case = cases.get(turn.db, case_id)
    if case is None or case.answer is None:
        raise out_of_date()
    if case.farmer_id != turn.farmer.id:
        raise Refusal(_("Only the person who sent this can answer."))
    return CaseState.of(turn.db, case)


def show(turn: Turn, case_id: int) -> None:
    intake.present(turn, own_case(turn, case_id))


def go_back(turn: Turn, case_id: int) -> None:
    turn.rewrite(card(turn.context, own_case(turn, case_id)), case_id)


def pick(turn: Turn, case_id: int, label: str) -> None:
    """The farmer says what the case is, which may be what the model said."""
    state = own_case(turn, case_id)
    if label not in all_labels(state):
        raise out_of_date()
    found = state.answer.found
    agrees = label in found and (len(found) == 1 or label == state.main_label)
    _record(turn, state, Feedback("confirm" if agrees else "correct", label))


def confirm_all(turn: Turn, case_id: int) -> None:
    state = own_case(turn, case_id)
    labels = [label for label in state.findings if label in state.answer.found]
    _record(turn, state, *(Feedback("confirm", label) for label in labels))


def keep(turn: Turn, case_id: int, label: str) -> None:
    _record(turn, _case_with(turn, case_id, label), Feedback("confirm", label))


def drop(turn: Turn, case_id: int, label: str) -> None:
    _record(turn, _case_with(turn, case_id, label), Feedback("reject", label))


def offer_corrections(turn: Turn, case_id: int) -> None:
    state = own_case(turn, case_id)
    rows = [[_choice(case_id, label)] for label in likeliest_others(state)]
    rows.append([button("📋 " + _("All labels"), "labels", case_id)])
    rows.append([_choice(case_id, OTHER), _choice(case_id, NOT_RICE)])
    if state.check_answers:
        rows.append([button("🔍 " + _("Check again"), "recheck", case_id)])
    _ask_which(turn, state, rows)


def offer_all_labels(turn: Turn, case_id: int) -> None:
    state = own_case(turn, case_id)
    _ask_which(turn, state, in_rows((_choice(case_id, x) for x in all_labels(state)), 2))


def answer_check(turn: Turn, case_id: int, check: str, answer: str) -> None:
    state = own_case(turn, case_id)
    if not state.inquiry or check not in ADVICE.checks or answer not in ANSWERS:
        raise out_of_date()
    _record(turn, state, Feedback("check", check, answer))


def restart_checks(turn: Turn, case_id: int) -> None:
    _record(turn, own_case(turn, case_id), Feedback("check"))


def ask_for_photo(turn: Turn, case_id: int) -> None:
    own_case(turn, case_id)
    turn.expect("photo", case_id)
    request = _("Send another photo of the same plant, closer or from another side.")
    turn.say(Message(text=f"📷 {request}"))


def ask_expert(turn: Turn, case_id: int) -> None:
    state = own_case(turn, case_id)
    if not turn.context.has_experts:
        raise out_of_date()
    suspects = list(state.findings) or (state.inquiry.remaining if state.inquiry else [])
    urgent = [label for label in suspects if is_urgent(label)]
    if reviews.ask(turn.db, case_id, bool(urgent)) and urgent:
        turn.context.tell_admins(
            lambda: Message(
                text="🚨 " + _("An urgent case awaits review: {name}.", name=name_of(urgent[0])),
                buttons=[[button(_("Review it"), "review", case_id)]],
            )
        )
    turn.toast = _("An expert will look at this and answer here.")
    turn.rewrite(card(turn.context, state), case_id)


def explain(turn: Turn, label: str) -> None:
    if label not in ADVICE.problems:
        raise out_of_date()
    turn.say(details(label))


def show_boxes(turn: Turn, case_id: int) -> None:
    if own_case(turn, case_id).answer.kind != "photo":
        raise out_of_date()
    jobs.add(turn.db, "boxes", turn.farmer.id, turn.chat, turn.reply_to, case_id)


def _case_with(turn: Turn, case_id: int, label: str) -> CaseState:
    state = own_case(turn, case_id)
    if label not in state.answer.found:
        raise out_of_date()
    return state


def _record(turn: Turn, state: CaseState, *said: Feedback) -> None:
    state = state.after(turn.db, *said)
    if turn.context.has_experts and any(entry.action in ("correct", "reject") for entry in said):
        reviews.suggest(turn.db, state.case.id, doubt=state.answer.opinion.confidence)
    outbreaks.look_for_outbreak(turn.context, state)
    turn.toast = _("Saved")
    turn.rewrite(card(turn.context, state), state.case.id)


def _choice(case_id: int, label: str) -> Button:
    return button(name_of(label), "pick", case_id, label)


def _ask_which(turn: Turn, state: CaseState, rows: list[list[Button]]) -> None:
    back = button("↩️ " + _("Back"), "back", state.case.id)
    question = Message(
        title=_("What is it?"), buttons=[*rows, [back]], attachment=state.answer.picture
    )
    turn.rewrite(question, state.case.id)
