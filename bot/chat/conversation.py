"""Routes whatever a farmer sends, from any channel, to the handler that answers it."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pkgutil import iter_modules

from bot.cases.actions import NotAllowed
from bot.chat import handlers, intake
from bot.chat.context import Context
from bot.chat.handlers import fields, invites, messaging, reviewing, welcome
from bot.chat.messages import Incoming, Message, Place, Tap, Text, Upload, Voice
from bot.chat.routes import COMMANDS, TAPS, TYPED_ANSWERS, Route
from bot.chat.turn import OutOfDate, Refusal, Turn, out_of_date
from bot.chat.typed_text import one_line
from bot.content.language import _, speaking, supported
from storage import case_messages, chat_posts, farmers
from storage.farmers import Farmer
from storage.outbox import Envelope

for _module in iter_modules(handlers.__path__):
    import_module(f"{handlers.__name__}.{_module.name}")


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
                _route(turn, incoming)
        except Refusal as refusal:
            return _refuse(context, incoming, farmer.id, str(refusal))
        except NotAllowed:
            return _refuse(context, incoming, farmer.id, str(out_of_date()))
    return Outcome(turn.toast, None, turn.job_id, farmer.id if turn.erased else None)


def recognise(context: Context, incoming: Incoming) -> Farmer | None:
    """The sender, made if they are new, unless they need an invitation."""
    db, name, language = context.db, one_line(incoming.name), supported(incoming.language)
    farmer = farmers.find(db, incoming.channel, incoming.account)
    if farmer is None:
        if not invites.admits(context, incoming):
            return None
        return farmers.add(db, incoming.channel, incoming.account, name, language or "en")
    return farmers.update(
        db,
        farmer.id,
        name=name or farmer.name,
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


def _route(turn: Turn, incoming: Incoming) -> None:
    question, subject = turn.expectation()
    replied = chat_posts.case_of(turn.db, turn.chat, incoming.replies_to)
    # A reply to an expert outranks any question of ours that is open.
    to_expert = replied and case_messages.last_to_ask(turn.db, replied) and not turn.member
    match content := incoming.content:
        case Upload():
            intake.accept(turn, content, replied)
        case Tap(action):
            _tap(turn, action)
        case Text(text) if text.startswith("/"):
            turn.stop_expecting()
            _command(turn, text)
        case Text(text) if replied and reviewing.is_for_its_farmer(turn, replied):
            reviewing.write_to_farmer(turn, replied, text)
        case Text(text) if text and question in TYPED_ANSWERS and not to_expert:
            turn.stop_expecting()
            try:
                _allowed(turn, TYPED_ANSWERS[question])(turn, subject, text)
            except OutOfDate:  # Refusing would keep the question open for the next text too.
                messaging.take(turn, content, replied)
        case Text(""):
            welcome.nudge(turn)
        case Text() | Voice():
            messaging.take(turn, content, replied)
        case Place() if turn.is_private:
            turn.stop_expecting()
            fields.take_place(turn, subject if question == "place" else 0, content)
        case _:
            welcome.nudge(turn)


def _command(turn: Turn, text: str) -> None:
    name, *argument = text.split(maxsplit=1)
    if route := COMMANDS.get(name[1:].partition("@")[0].lower()):
        _allowed(turn, route)(turn, *(["".join(argument)] if route.parameters else []))
    else:
        welcome.nudge(turn)


def _tap(turn: Turn, action: str) -> None:
    """An action is `verb:argument:…`, and then `@revision` if the button is about a case."""
    call, _at, revision = action.partition("@")
    verb, *texts = call.split(":")
    if verb not in TAPS:
        raise out_of_date()
    handler, parameters = _allowed(turn, TAPS[verb]), TAPS[verb].parameters
    if not sum(x.default is x.empty for x in parameters) <= len(texts) <= len(parameters):
        raise out_of_date()
    # A client can send any data, so it is read strictly by the handler's annotations.
    arguments = [_READERS[x.annotation](text) for x, text in zip(parameters, texts, strict=False)]
    turn.offered_on = _number(revision) if revision else None
    handler(turn, *arguments)


def _number(text: str) -> int:
    if not text.isdecimal() or len(text) > 15:
        raise out_of_date()
    return int(text)


_READERS: dict[type, Callable[[str], object]] = {int: _number, bool: "1".__eq__, str: str}


def _allowed(turn: Turn, route: Route) -> Callable[..., None]:
    if route.audience in ("expert", "admin"):
        member = turn.member
        if member is None or member.role not in (route.audience, "admin"):
            raise Refusal(_("Only admins can do that."))
    if route.audience != "anywhere" and not turn.is_private:
        raise Refusal(_("Others could see that here. Ask me in a private chat."))
    return route.handler
