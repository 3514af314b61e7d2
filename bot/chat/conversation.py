"""Routes whatever a farmer sends, from any channel, to the part that answers it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from bot.chat import (
    field_menu,
    history,
    intake,
    invites,
    judging,
    metrics,
    models,
    outbreaks,
    preferences,
    privacy,
    reports,
    reviewing,
    welcome,
)
from bot.chat.messages import Content, Incoming, Message, Place, Tap, Text, Upload
from bot.chat.turn import Context, Refusal, Turn, out_of_date
from bot.content.language import _, speaking, supported
from storage import farmers
from storage.farmers import Farmer
from storage.outbox import Envelope

Audience = Literal["anywhere", "private", "admin"]
Route = tuple[Callable[..., None], Audience]


COMMANDS: dict[str, Route] = {
    "start": (welcome.start, "anywhere"),
    "help": (welcome.help_, "anywhere"),
    "report": (reports.command, "anywhere"),
    "history": (history.command, "anywhere"),
    "language": (preferences.language_command, "anywhere"),
    "field": (field_menu.command, "private"),
    "settings": (preferences.show_settings, "private"),
    "export": (privacy.export, "private"),
    "forget": (privacy.ask_to_forget, "private"),
    "review": (reviewing.command, "admin"),
    "overview": (reports.overview, "admin"),
    "metrics": (metrics.command, "admin"),
    "models": (models.command, "admin"),
    "invite": (invites.show, "admin"),
}
# Sent buttons carry these verbs for good, so none may change its meaning.
TAPS: dict[str, Route] = {
    "pick": (judging.pick, "anywhere"),
    "all": (judging.confirm_all, "anywhere"),
    "keep": (judging.keep, "anywhere"),
    "drop": (judging.drop, "anywhere"),
    "fix": (judging.offer_corrections, "anywhere"),
    "labels": (judging.offer_all_labels, "anywhere"),
    "back": (judging.go_back, "anywhere"),
    "check": (judging.answer_check, "anywhere"),
    "recheck": (judging.restart_checks, "anywhere"),
    "add": (judging.ask_for_photo, "anywhere"),
    "ask": (judging.ask_expert, "anywhere"),
    "more": (judging.explain, "anywhere"),
    "boxes": (judging.show_boxes, "anywhere"),
    "show": (judging.show, "anywhere"),
    "history": (history.show_page, "anywhere"),
    "report": (reports.show, "anywhere"),
    "languages": (preferences.language_command, "anywhere"),
    "language": (preferences.choose_language, "anywhere"),
    "settings": (preferences.show_settings, "private"),
    "set": (preferences.flip, "private"),
    "field": (field_menu.switch, "private"),
    "adopt": (field_menu.adopt, "private"),
    "name": (field_menu.ask_name, "private"),
    "place": (field_menu.ask_place, "private"),
    "planting": (field_menu.ask_planting, "private"),
    "planted": (field_menu.planted_weeks_ago, "private"),
    "forget": (privacy.forget, "private"),
    "review": (reviewing.show, "admin"),
    "next": (reviewing.show_next, "admin"),
    "verdicts": (reviewing.offer_all_labels, "admin"),
    "verdict": (reviewing.give_verdict, "admin"),
    "alert": (outbreaks.decide, "admin"),
    "model": (models.use, "admin"),
    "table": (privacy.export_all_cases, "admin"),
    "invite": (invites.require, "admin"),
}
TYPED_ANSWERS: dict[str, Route] = {
    "name": (field_menu.take_name, "private"),
    "planting": (field_menu.take_planting, "private"),
    "place": (field_menu.take_typed_place, "private"),
    "note": (reviewing.add_note, "admin"),
}


@dataclass(frozen=True)
class Outcome:
    toast: str | None = None
    refusal: str | None = None
    job_id: int | None = None
    erased_farmer: int | None = None


def converse(context: Context, incoming: Incoming) -> Outcome:
    farmer = recognise(context, incoming)
    with speaking(farmer.language if farmer else supported(incoming.language) or "en"):
        if farmer is None:
            refusal = _("This bot is by invitation. Ask your adviser for the link.")
            return _refuse(context, incoming, None, refusal)
        tapped = incoming.content.message_id if isinstance(incoming.content, Tap) else None
        turn = Turn(context, farmer, incoming.chat, incoming.message_id, tapped)
        try:
            with context.db.atomic():
                _route(turn, incoming.content)
        except Refusal as refusal:
            return _refuse(context, incoming, farmer.id, str(refusal))
    return Outcome(turn.toast, None, turn.job_id, farmer.id if turn.erased else None)


def recognise(context: Context, incoming: Incoming) -> Farmer | None:
    """The sender, made if they are new, unless they need an invitation."""
    language = supported(incoming.language)
    farmer = farmers.find(context.db, incoming.channel, incoming.account)
    if farmer is None:
        if not invites.admits(context, incoming):
            return None
        return farmers.add(
            context.db, incoming.channel, incoming.account, incoming.name, language or "en"
        )
    return farmers.update(
        context.db,
        farmer.id,
        name=incoming.name,
        language=language if language and not farmer.language_chosen else farmer.language,
        reachable=farmer.reachable or incoming.chat == incoming.account,
    )


def _refuse(context: Context, incoming: Incoming, farmer_id: int | None, refusal: str) -> Outcome:
    if isinstance(incoming.content, Tap):
        return Outcome(toast=refusal, refusal=refusal)
    if incoming.chat == incoming.account or farmer_id or isinstance(incoming.content, Upload):
        envelope = Envelope(incoming.channel, incoming.chat, farmer_id, incoming.message_id)
        context.post(envelope, Message(text=refusal))
    return Outcome(refusal=refusal)


def _route(turn: Turn, content: Content) -> None:
    question, subject = turn.take_expectation()
    match content:
        case Upload():
            intake.accept(turn, content, adds_to=subject if question == "photo" else None)
        case Tap(action):
            _tap(turn, action)
        case Text(text) if text.startswith("/"):
            _command(turn, text)
        case Text(text) if text and question in TYPED_ANSWERS:
            _allowed(turn, TYPED_ANSWERS[question])(turn, subject, text)
        case Place() if turn.is_private:
            field_menu.take_place(turn, subject if question == "place" else 0, content)
        case _:
            if question:
                turn.expect(question, subject)
            welcome.nudge(turn)


def _command(turn: Turn, text: str) -> None:
    name, *argument = text.split(maxsplit=1)
    if route := COMMANDS.get(name[1:].partition("@")[0].lower()):
        handler = _allowed(turn, route)
        takes_argument = len(inspect.signature(handler).parameters) > 1
        handler(turn, *(["".join(argument)] if takes_argument else []))
    else:
        welcome.nudge(turn)


def _tap(turn: Turn, action: str) -> None:
    verb, *texts = action.split(":")
    if verb not in TAPS:
        raise out_of_date()
    handler = _allowed(turn, TAPS[verb])
    # A client can send any data, so it is read strictly by the handler's annotations.
    parameters = list(inspect.signature(handler).parameters.values())[1:]
    try:
        arguments = [
            _READERS[parameter.annotation](text)
            for parameter, text in zip(parameters, texts, strict=True)
        ]
    except ValueError:
        raise out_of_date() from None
    handler(turn, *arguments)


def _number(text: str) -> int:
    if not text.isdecimal() or len(text) > 15:
        raise ValueError(text)
    return int(text)


_READERS: dict[type, Callable[[str], object]] = {int: _number, bool: "1".__eq__, str: str}


def _allowed(turn: Turn, route: Route) -> Callable[..., None]:
    handler, audience = route
    if audience == "admin" and not turn.is_admin:
        raise Refusal(_("Only admins can do that."))
    if audience != "anywhere" and not turn.is_private:
        raise Refusal(_("Others could see that here. Ask me in a private chat."))
    return handler
