"""The whole card of a case: a body that suits its state, its picture and its footer."""

from collections.abc import Sequence

from bot.cases import actions
from bot.cases.log import Case
from bot.chat import adding_photos
from bot.chat.cards import finding, question, refusal
from bot.chat.cards.parts import Body, case_button, expert_rows
from bot.chat.cards.picture import picture_of, stills_of
from bot.chat.messages import Button, Message
from bot.chat.turn import Turn
from bot.content.language import _
from bot.content.layout import lines, paragraphs
from bot.content.names import name_of
from inference.models.registry import Role
from storage import fields, reviews


def present(turn: Turn, case: Case, more_buttons: Sequence[list[Button]] = ()) -> None:
    if stills := stills_of(case.state):
        names = ", ".join(map(name_of, case.state.findings))
        turn.say(Message(text=names, attachment=stills), case.id)
    shown = card(turn, case)
    turn.say(shown.model_copy(update={"buttons": [*shown.buttons, *more_buttons]}), case.id)


def redraw(turn: Turn, case: Case) -> None:
    turn.rewrite(card(turn, case), case.id)


def card(turn: Turn, case: Case) -> Message:
    state = case.state
    title, text, buttons = _body(turn, case)
    adding = adding_photos.target(turn) == case.id
    if actions.can_split(state):
        buttons.append([case_button("✂️ " + _("That was another plant"), "split", case)])
    if adding:
        buttons.append([case_button("🏁 " + _("No more photos"), "enough", case)])
    if not state.is_reviewed_as(state.verdict):
        buttons += expert_rows(turn, case)
    waiting = reviews.is_asked(turn.db, case.id)
    field = fields.get(turn.db, case.row.field_id) if turn.is_private else None
    footer = lines(
        "📷 " + _("Photos that you send now join this one.") if adding else None,
        "⏳ " + _("An expert will look at this and answer here.") if waiting else None,
        f"📍 {field.name}" if field else None,
    )
    text = paragraphs(refusal.left_out(state.assessment), text, footer)
    return Message(title=title, text=text, buttons=buttons, attachment=picture_of(state))


def _body(turn: Turn, case: Case) -> Body:
    state = case.state
    if state.findings or state.is_judged:
        return finding.body(case, turn.context.settings.registry.base_labels(Role.DETECTOR))
    if state.key:
        return question.body(case, state.key)
    return refusal.body(case)
