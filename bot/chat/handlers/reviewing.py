"""Asking an expert, and the experts' work in a chat: their own, or a village's group."""

from bot.cases import log, review_queue
from bot.cases.log import Case
from bot.chat import intake, talking, verdicts
from bot.chat.cards import label_menu, transcript
from bot.chat.cards.card import redraw
from bot.chat.cards.parts import Rows
from bot.chat.cards.picture import all_photos, picture_of
from bot.chat.cards.question import answers_in_words
from bot.chat.messages import Button, Message, button
from bot.chat.own_case import own_case
from bot.chat.routes import on_command, on_tap, on_typed
from bot.chat.turn import Refusal, Turn, out_of_date
from bot.chat.typed_message import within
from bot.content.language import N_, _
from bot.content.layout import lines
from bot.content.names import OTHER, name_of
from bot.reports.counts import counts_and_outcome_of
from storage import case_messages, chat_posts, farmers, fields, reviews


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


@on_tap("ask_anew", "private")
def ask_without_photo(turn: Turn) -> None:
    ask_expert(turn, intake.case_without_photo(turn).id)


@on_command("review", "expert", (1, N_("Cases that wait for an expert")))
def command(turn: Turn) -> None:
    show_next(turn, 0)


@on_tap("next", "expert")
def show_next(turn: Turn, after: int) -> None:
    queue = _queue(turn)
    if not queue:
        turn.say(Message(text=_("No case is waiting for review.")))
        return
    show(turn, queue[(queue.index(after) + 1) % len(queue)] if after in queue else queue[0])


@on_tap("review", "expert")
def show(turn: Turn, case_id: int) -> None:
    turn.stop_expecting()
    case = _case(turn, case_id)
    for message in transcript.in_full(case_messages.of_case(turn.db, case_id)):
        turn.say(message, case_id)
    turn.say(_first_choices(turn, case), case_id)


@on_tap("verdicts")
def offer_all_labels(turn: Turn, case_id: int, group: str = "") -> None:
    case = _case(turn, case_id)
    rows = label_menu.grouped(
        case.state,
        group,
        lambda words, label: _verdict(words, case, label),
        lambda words, name: button(words, "verdicts", case_id, name),
    )
    back = [button("↩️ " + _("Back"), "verdicts", case_id)] if group else []
    turn.rewrite(_summary(turn, case, [*rows, [*back, *_next(turn, case_id)]]), case_id)


@on_tap("verdict")
def give_verdict(turn: Turn, case_id: int, label: str) -> None:
    case, expert = _case(turn, case_id), turn.member
    assert expert
    repeated = case.state.is_reviewed_as(label)
    if not repeated and turn.offered_on not in (None, case.state.review_revision):
        turn.toast = _("This has changed. Here is the latest.")
        turn.rewrite(_first_choices(turn, case), case_id)
        return
    case = verdicts.give_verdict(turn.context, case, label, expert.id)
    if turn.is_private:
        turn.expect("note", case_id)
    told = Message(
        title=name_of(label),
        text=_("Saved") if turn.group else _("Saved. To send the farmer a note, type it now."),
        buttons=[[button("✏️ " + _("Change"), "verdicts", case_id), *_next(turn, case_id)]],
        attachment=None if turn.group else picture_of(case.state),
    )
    turn.rewrite(told, case_id)


@on_typed("note", "expert")
def add_note(turn: Turn, case_id: int, text: str) -> None:
    assert turn.member
    note = within(text, talking.LONGEST_TEXT)
    verdicts.add_note(turn.context, _case(turn, case_id), note, turn.member.id)
    turn.say(Message(text=_("The farmer has your note."), buttons=[_next(turn, case_id)]))


@on_tap("question", "expert")
def ask_for_question(turn: Turn, case_id: int) -> None:
    turn.expect("question", _case(turn, case_id).id)
    turn.say(Message(text=_("Type your message.")), case_id)


@on_typed("question", "expert")
def write_to_farmer(turn: Turn, case_id: int, text: str) -> None:
    """In a group the farmer has read it already, so it is only kept, and a verdict is offered."""
    case, expert = _case(turn, case_id), turn.member
    assert expert
    turn.stop_expecting()
    if turn.is_private:
        talking.ask_farmer(turn.context, case, text, expert.id)
        turn.say(Message(text="✅ " + _("Sent"), buttons=[_next(turn, case_id)]), case_id)
        return
    case_messages.add(turn.db, case.row.farmer_id, case_id, "answer", text, author_id=expert.id)
    chat_posts.add(turn.db, turn.chat, turn.reply_to, case_id)
    if case.state.verdict is None or reviews.is_asked(turn.db, case_id):
        turn.say(_first_choices(turn, case), case_id)


def is_for_its_farmer(turn: Turn, replied_case: int) -> bool:
    """Whether a reply is an expert's to someone else's case, and not the note that we await."""
    case = log.load(turn.db, replied_case)
    if case is None or case.row.farmer_id == turn.farmer.id or not turn.member:
        return False
    return turn.expectation() != ("note", replied_case)


def _case(turn: Turn, case_id: int) -> Case:
    """For staff only and, in a group, only if that group has seen it."""
    if not turn.member:
        raise Refusal(_("Only admins can do that."))
    case = log.load(turn.db, case_id)
    if case is None or turn.group not in (None, case.row.chat, reviews.asked_in(turn.db, case_id)):
        raise out_of_date()
    return case


def _queue(turn: Turn) -> list[int]:
    with_farmers = set(case_messages.waiting_for_farmers(turn.db))
    return [
        case_id
        for case_id in reviews.waiting(turn.db)
        if case_id not in with_farmers or reviews.is_asked(turn.db, case_id)
    ]


def _first_choices(turn: Turn, case: Case) -> Message:
    likeliest = dict.fromkeys(
        [*case.state.findings, *label_menu.likeliest(case.state)[:3]] or [OTHER]
    )
    rows = [[_verdict(name_of(label), case, label)] for label in likeliest]
    rows.append([button("📋 " + _("All labels"), "verdicts", case.id), *_next(turn, case.id)])
    if turn.is_private:
        rows.append([button("💬 " + _("Ask the farmer"), "question", case.id)])
    return _summary(turn, case, rows)


def _summary(turn: Turn, case: Case, rows: Rows) -> Message:
    if turn.group:
        return Message(text="🧑‍🌾 " + _("What is it?"), buttons=[row for row in rows if row])
    state = case.state
    farmer = farmers.get(turn.db, case.row.farmer_id)
    field = fields.get(turn.db, case.row.field_id)
    scores = state.assessment.opinion.scores if state.assessment.opinion else {}
    top = ", ".join(f"{name_of(x)} {score:.0%}" for x, score in list(scores.items())[:3])
    top = (not state.assessment.found and state.assessment.creature_name) or top
    claimed = [label for label, basis in (state.claims or {}).items() if basis == "farmer"]
    waiting = len(_queue(turn))
    return Message(
        title=_("Case {number} (waiting: {count})", number=case.id, count=waiting),
        text=lines(
            f"👤 {farmer.name or farmer.id}" + (f" 📍 {field.name}" if field else ""),
            _("Model: {text}", text=top) if top else None,
            _("Farmer: {text}", text=", ".join(map(name_of, claimed))) if claimed else None,
            *(f"🔍 {question} {option}" for question, option in answers_in_words(state)),
            counts_and_outcome_of(turn.db, case.id),
            *transcript.in_short(case_messages.of_case(turn.db, case.id)),
            _("An expert says so.") + f" {name_of(state.verdict)}" if state.verdict else None,
            _("What is it?"),
        ),
        buttons=rows,
        attachment=all_photos(state),
    )


def _verdict(words: str, case: Case, label: str) -> Button:
    return button(words, "verdict", case.id, label, revision=case.state.review_revision)


def _next(turn: Turn, case_id: int) -> list[Button]:
    """The queue is not for a group to see."""
    return [] if turn.group else [button("⏭ " + _("Next case"), "next", case_id)]
