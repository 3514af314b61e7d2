"""The key's dialogue: starting it, answering its questions and going back."""

from bot.cases import actions
from bot.cases.key import from_yes_no
from bot.chat import intake
from bot.chat.cards import question
from bot.chat.cards.card import card, redraw
from bot.chat.cards.parts import case_button
from bot.chat.cards.picture import picture_of
from bot.chat.messages import Message
from bot.chat.own_case import act, own_case
from bot.chat.routes import on_command, on_tap
from bot.chat.turn import Turn
from bot.content.language import N_, _
from bot.content.names import name_of


@on_command("describe", listing=(10, N_("Describe the problem")))
@on_tap("describe")
def describe(turn: Turn) -> None:
    case = intake.case_without_photo(turn)
    turn.say(card(turn, case), case.id)


@on_tap("answer")
def answer(turn: Turn, case_id: int, question_id: str, option_id: str) -> None:
    act(turn, case_id, lambda state: actions.answer(state, question_id, option_id))


@on_tap("undo")
def go_back(turn: Turn, case_id: int) -> None:
    act(turn, case_id, actions.go_back)


@on_tap("doubt")
def doubt(turn: Turn, case_id: int) -> None:
    """The farmer thinks that the card is wrong, and wants help to find what it is."""
    act(turn, case_id, lambda state: actions.start_key(state, doubt_findings=True))


@on_tap("recheck")
def start_over(turn: Turn, case_id: int) -> None:
    act(turn, case_id, lambda state: actions.start_key(state, doubt_findings=False))


@on_tap("check")
def answer_yes_or_no(turn: Turn, case_id: int, check: str, reply: str) -> None:
    """The Yes and No buttons that 0.3.0 sent lead into the key."""
    same = from_yes_no(check, reply)
    act(turn, case_id, lambda x: actions.answer(x, *same) if same and x.key else ())


@on_tap("sure")
def offer_second_question(turn: Turn, case_id: int) -> None:
    """About the look-alike that the model cannot see."""
    case = own_case(turn, case_id)
    label, asked = case.state.main_label, case.state.second_question
    if label is None or asked is None:
        redraw(turn, case)
        return
    buttons = [*question.options(case, asked), [case_button("↩️ " + _("Back"), "back", case)]]
    text, picture = question.asking(asked), picture_of(case.state)
    turn.rewrite(
        Message(title=name_of(label), text=text, buttons=buttons, attachment=picture), case.id
    )
