"""What farmers and experts say to each other about a case, from a chat or from the console."""

from bot.cases import log, review_queue
from bot.cases.log import Case
from bot.chat.cards.picture import picture_of
from bot.chat.context import API, Context
from bot.chat.messages import Message, button
from bot.chat.turn import Refusal
from bot.chat.typed_message import within
from bot.chat.verdicts import turn_about
from bot.content.language import _, speaking
from bot.content.layout import paragraphs
from storage import case_messages, reviews

LONGEST_TEXT = 500
"""Of an expert's, which has to fit under a picture."""


def ask_farmer(context: Context, case: Case, text: str, expert_id: int) -> None:
    """The case leaves the experts' queue until the farmer replies."""
    text, turn = within(text, LONGEST_TEXT), turn_about(context, case)
    if turn is None or turn.farmer.channel == API:
        raise Refusal(_("This farmer cannot be reached."))
    case_messages.add(context.db, turn.farmer.id, case.id, "question", text, author_id=expert_id)
    case_messages.hand_to_farmer(context.db, case.id)
    with speaking(turn.farmer.language):
        question = Message(
            title="🧑‍🌾 " + _("An expert asks:"),
            text=paragraphs(text, _("Type your answer, or send a photo.")),
            buttons=[[button("↩️ " + _("Reply"), "reply", case.id)]],
            attachment=picture_of(case.state),
        )
        turn.say(question, case.id)


def pass_on_reply(context: Context, case_id: int, chat: str) -> None:
    """If an expert has asked about the case, it goes back in the queue and they hear of it."""
    db = context.db
    case, expert_id = log.load(db, case_id), case_messages.last_to_ask(db, case_id)
    if case is None or expert_id is None:
        return
    if reviews.ask(db, case_id, chat, bool(review_queue.urgent_suspect(case.state))):
        context.tell_member(
            expert_id,
            lambda: Message(
                text="💬 " + _("The farmer has replied. Case {number}.", number=case_id),
                buttons=[[button(_("Review it"), "review", case_id)]],
            ),
        )
