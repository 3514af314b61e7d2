"""What follows an expert's word, from a chat or from the console."""

from bot.cases import actions
from bot.cases.log import Case
from bot.cases.state import state_of
from bot.chat.cards.card import card
from bot.chat.context import Context
from bot.chat.own_case import record
from bot.chat.turn import Turn
from bot.content.language import speaking
from storage import case_messages, events, farmers, reviews
from storage.events import Event


def give_verdict(context: Context, case: Case, label: str, expert_id: int) -> Case:
    """The farmer hears of it if they asked or were asked, or if it changes their answer."""
    db = context.db
    awaited = reviews.is_asked(db, case.id) or case_messages.is_questioned(db, case.id)
    is_news = awaited or list(case.state.findings) != [label]
    case = record(context, case, actions.review(case.state, label, expert_id, awaited))
    reviews.finish(db, case.id)
    if is_news:
        tell_farmer(context, case)
    return case


def withdraw_verdict(context: Context, case: Case, expert_id: int) -> Case:
    told = list(case.state.findings)
    case = record(context, case, actions.withdraw_review(case.state, expert_id))
    reviews.reopen(context.db, case.id)
    if list(case.state.findings) != told:
        tell_farmer(context, case)
    return case


def undo_verdict(context: Context, case: Case, expert_id: int) -> Case:
    """Brings back the verdict that the latest one replaced, if there was one."""
    logged = events.of_case(context.db, case.id)
    latest = max((n for n, x in enumerate(logged) if x.action == "review"), default=0)
    if case.state.verdict and (earlier := state_of(logged[:latest]).verdict):
        return give_verdict(context, case, earlier, expert_id)
    return withdraw_verdict(context, case, expert_id)


def add_note(context: Context, case: Case, text: str, expert_id: int) -> Case:
    case = record(context, case, [Event("note", detail=text, author_id=expert_id)])
    tell_farmer(context, case)
    return case


def tell_farmer(context: Context, case: Case) -> None:
    if turn := turn_about(context, case):
        with speaking(turn.farmer.language):
            turn.say(card(turn, case), case.id)


def turn_about(context: Context, case: Case) -> Turn | None:
    """For writing where the question was asked. None if the farmer has blocked the bot there."""
    farmer = farmers.get(context.db, case.row.farmer_id)
    chat = reviews.asked_in(context.db, case.id) or case.row.chat
    turn = Turn(context, farmer, chat, case.row.reply_to if chat == case.row.chat else None)
    return turn if farmer.reachable or chat != farmer.account else None
