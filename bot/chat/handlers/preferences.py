"""/language and /settings."""

from bot.chat.handlers import welcome
from bot.chat.messages import Message, button, in_rows
from bot.chat.routes import on_command, on_tap
from bot.chat.turn import Turn, out_of_date
from bot.content.language import N_, _, languages, speaking, supported
from bot.content.layout import paragraphs
from storage import fields

SWITCHES = {
    "digest": N_("Weekly summary"),
    "follow_ups": N_("Ask me later how it went"),
    "alerts": N_("Warnings of problems nearby"),
    "announcements": N_("Messages from your adviser"),
    "training": N_("Use my pictures for training"),
}


@on_command("language", listing=(50, N_("Language")))
@on_tap("languages")
def language_command(turn: Turn, wish: str) -> None:
    if language := supported(wish):
        choose_language(turn, language)
        return
    choices = (button(name, "language", code) for code, name in languages().items())
    text = _("The translations were written by a computer model and may have mistakes.")
    turn.say(Message(title="🌐 " + _("Language"), text=text, buttons=in_rows(choices, 2)))


@on_tap("language")
def choose_language(turn: Turn, language: str) -> None:
    if language not in languages():
        raise out_of_date()
    turn.change(language=language, language_chosen=True)
    with speaking(language):
        turn.rewrite(welcome.greeting())


@on_command("settings", "private", (60, N_("Messages and privacy")))
@on_tap("settings", "private")
def show_settings(turn: Turn) -> None:
    turn.say(_settings(turn))


@on_tap("set", "private")
def flip(turn: Turn, switch: str, on: bool) -> None:
    if switch not in SWITCHES:
        raise out_of_date()
    turn.change(**{switch: on})
    turn.toast = _("Saved")
    turn.rewrite(_settings(turn))


@on_tap("mute", "private")
def mute(turn: Turn, switch: str) -> None:
    """From under a message, which stays to be read."""
    turn.tapped = None
    flip(turn, switch, on=False)


def _settings(turn: Turn) -> Message:
    rows = []
    for switch, words in SWITCHES.items():
        on = getattr(turn.farmer, switch)
        if switch not in ("alerts", "announcements") or turn.context.has_experts:
            rows.append([button(f"{'✅' if on else '⬜'} {_(words)}", "set", switch, int(not on))])
    located = any(x.latitude is not None for x in fields.of_farmer(turn.db, turn.farmer.id))
    hint = _("Warnings need a field with a location. Add one with /field.")
    return Message(
        title="⚙️ " + _("Messages and privacy"),
        text=paragraphs(
            _("Tap a line to turn it on or off."),
            hint if turn.farmer.alerts and not located else None,
        ),
        buttons=rows,
    )
