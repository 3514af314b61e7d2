"""A farmer's texts and voice notes, which are kept with their case for an expert."""

import time

from bot.chat import replies, talking
from bot.chat.context import WEB
from bot.chat.handlers import welcome
from bot.chat.messages import Message, Text, Voice, button
from bot.chat.own_case import own_case
from bot.chat.routes import on_tap
from bot.chat.turn import Refusal, Turn
from bot.content.language import _
from inference.media import voice
from storage import case_messages, chat_posts, jobs, reviews

HOURLY_MESSAGES = 60


def take(turn: Turn, words: Text | Voice, replied_case: int | None) -> None:
    case_id = replies.case_for_words(turn, replied_case)
    if case_id is None and turn.group:
        return
    _keep(turn, words, case_id)
    if case_id is None:
        turn.say(_ways_to_begin(turn))
        return
    chat_posts.add(turn.db, turn.chat, turn.reply_to, case_id)
    talking.pass_on_reply(turn.context, case_id, turn.chat)
    turn.say(_receipt(turn, case_id), case_id)


@on_tap("reply")
def ask_for_reply(turn: Turn, case_id: int) -> None:
    turn.expect(replies.EXPECTATION, own_case(turn, case_id).id)
    turn.say(Message(text=_("Type your answer, or send a photo.")), case_id)


def _keep(turn: Turn, words: Text | Voice, case_id: int | None) -> None:
    db, farmer = turn.db, turn.farmer
    if case_messages.count_since(db, farmer.id, time.time() - 3600) >= HOURLY_MESSAGES:
        raise Refusal(_("That is a lot of messages. Please send this one again later."))
    if isinstance(words, Text):
        case_messages.add(db, farmer.id, case_id, "text", words.text)
        if farmer.channel == WEB:
            turn.say(Message(text=words.text, echo=True), case_id)
    elif words.seconds > voice.MAX_SECONDS:
        error = voice.too_long()
        raise Refusal(_(error.sentence, **error.values))
    else:
        job_id = jobs.add(db, "voice", farmer.id, turn.chat, turn.reply_to, source=words.source)
        case_messages.add(db, farmer.id, case_id, "voice", job_id=job_id)


def _ways_to_begin(turn: Turn) -> Message:
    rows = [[button("💬 " + _("Describe the problem"), "describe")]]
    if turn.context.has_experts:
        rows.append([button("🧑‍🌾 " + _("Ask an expert"), "ask_anew")])
    return Message(text=welcome.what_to_send(), buttons=rows)


def _receipt(turn: Turn, case_id: int) -> Message:
    if turn.context.has_experts and reviews.is_asked(turn.db, case_id):
        return Message(text="✅ " + _("An expert will look at this and answer here."))
    ask = [button("🧑‍🌾 " + _("Ask an expert"), "ask", case_id)]
    return Message(
        text="📝 " + _("I kept this with your scan, but I cannot understand messages myself."),
        buttons=[ask] if turn.context.has_experts else [],
    )
