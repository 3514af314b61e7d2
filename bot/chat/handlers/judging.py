"""The buttons under an answer: confirm, correct, read more."""

from bot.cases import actions
from bot.cases.log import Case
from bot.chat.cards import label_menu
from bot.chat.cards.advice import details
from bot.chat.cards.card import redraw
from bot.chat.cards.parts import Rows, case_button
from bot.chat.cards.picture import picture_of
from bot.chat.messages import Button, Message
from bot.chat.own_case import act, own_case
from bot.chat.routes import on_tap
from bot.chat.turn import Turn, out_of_date
from bot.content.language import _
from bot.content.loader import content
from bot.content.names import OTHER, name_of
from inference.labels import NOT_RICE
from storage import jobs

SUGGESTIONS = 3


@on_tap("back")
def back_to_card(turn: Turn, case_id: int) -> None:
    redraw(turn, own_case(turn, case_id))


@on_tap("pick")
def pick(turn: Turn, case_id: int, label: str, instead_of: int = 0) -> None:
    _saved(turn, act(turn, case_id, lambda state: actions.pick(state, label, instead_of)))


@on_tap("all")
def confirm_all(turn: Turn, case_id: int) -> None:
    _saved(turn, act(turn, case_id, lambda x: actions.confirm(x, *x.unreviewed_findings)))


@on_tap("keep")
def keep(turn: Turn, case_id: int, label: str) -> None:
    _saved(turn, act(turn, case_id, lambda state: actions.confirm(state, label)))


@on_tap("drop")
def drop(turn: Turn, case_id: int, label: str) -> None:
    _saved(turn, act(turn, case_id, lambda state: actions.reject(state, label)))


@on_tap("fix")
def offer_corrections(turn: Turn, case_id: int, instead_of: int = 0) -> None:
    """The first button is the likeliest other label."""
    case = own_case(turn, case_id)
    state = case.state

    def choice(label: str) -> Button:
        return case_button(name_of(label), "pick", case, label, instead_of)

    others = [label for label in label_menu.likeliest(state) if label not in state.findings]
    rows = [[choice(label)] for label in others[:SUGGESTIONS]]
    if len(state.findings) > 1:
        rows += [
            [case_button("🔁 " + _("Change {name} instead", name=name_of(x)), "fix", case, place)]
            for place, x in enumerate(state.findings)
            if place != instead_of
        ]
    elif not state.key:
        rows.append([case_button("🔍 " + _("Help me find out"), "doubt", case)])
    rows.append([case_button("📋 " + _("All labels"), "labels", case, instead_of)])
    rows.append([choice(OTHER), choice(NOT_RICE)])
    _ask_which(turn, case, instead_of, [*rows, [_back("back", case)]])


@on_tap("labels")
def offer_all_labels(turn: Turn, case_id: int, instead_of: int = 0, group: str = "") -> None:
    case = own_case(turn, case_id)
    rows = label_menu.grouped(
        case.state,
        group,
        lambda words, label: case_button(words, "pick", case, label, instead_of),
        lambda words, name: case_button(words, "labels", case, instead_of, name),
    )
    back = _back("labels", case, instead_of) if group else _back("back", case)
    _ask_which(turn, case, instead_of, [*rows, [back]])


@on_tap("more")
def explain(turn: Turn, label: str) -> None:
    if label not in content().problems:
        raise out_of_date()
    turn.say(details(label))


@on_tap("boxes")
def show_boxes(turn: Turn, case_id: int) -> None:
    if own_case(turn, case_id).state.assessment.kind != "photo":
        raise out_of_date()
    jobs.add(turn.db, "boxes", turn.farmer.id, turn.chat, turn.reply_to, case_id)


def _saved(turn: Turn, changed: Case | None) -> None:
    if changed:
        turn.toast = _("Saved")


def _back(verb: str, case: Case, *arguments: object) -> Button:
    return case_button("↩️ " + _("Back"), verb, case, *arguments)


def _ask_which(turn: Turn, case: Case, instead_of: int, rows: Rows) -> None:
    found = list(case.state.findings)
    if case.state.verdict:  # An expert has spoken since the button was drawn.
        redraw(turn, case)
        return
    which = found[instead_of : instead_of + 1] if len(found) > 1 else []
    text = _("In place of: {name}", name=name_of(which[0])) if which else ""
    menu = Message(
        title=_("What is it?"), text=text, buttons=rows, attachment=picture_of(case.state)
    )
    turn.rewrite(menu, case.id)
