"""Adding photos to a case, and taking them out again."""

from bot.cases import actions
from bot.chat import adding_photos, intake
from bot.chat.cards.card import redraw
from bot.chat.cards.parts import case_button
from bot.chat.messages import Message
from bot.chat.own_case import act, own_case
from bot.chat.routes import on_tap
from bot.chat.turn import Turn
from bot.content.language import _
from storage import cases, scans


@on_tap("add")
def ask_for_photo(turn: Turn, case_id: int) -> None:
    case = own_case(turn, case_id)
    if case.state.is_judged or case.state.assessment.kind == "clip":
        redraw(turn, case)
        return
    adding_photos.begin(turn, case_id)
    request = _("Send another photo of the same plant, closer or from another side.")
    cancel = case_button("✖️ " + _("Cancel"), "enough", case)
    turn.say(Message(text=f"📷 {request}", buttons=[[cancel]]), case_id)


@on_tap("enough")
def stop_adding(turn: Turn, case_id: int) -> None:
    case = own_case(turn, case_id)
    adding_photos.end(turn)
    redraw(turn, case)


@on_tap("split")
def split(turn: Turn, case_id: int) -> None:
    """The photos that were added last become a case of their own."""
    before = own_case(turn, case_id).state.assessment
    if case := act(turn, case_id, actions.split):
        row = case.row
        new_id = cases.add(turn.db, row.farmer_id, row.field_id, turn.chat, turn.reply_to, None)
        scans.move(turn.db, before.scans.keys() - case.state.assessment.scans.keys(), new_id)
        intake.answer_if_ready(turn.context, new_id)
