"""/start and /help, and the list of commands."""

from bot.chat.messages import Message, button, lines, paragraphs
from bot.chat.turn import Turn
from bot.content.language import N_, _

COMMANDS = {
    "report": N_("How your field is doing"),
    "history": N_("Past scans"),
    "field": N_("Fields"),
    "language": N_("Language"),
    "settings": N_("Messages and privacy"),
    "export": N_("Get all your data"),
    "forget": N_("Erase all your data"),
    "help": N_("How to take a good photo"),
}
ADMIN_COMMANDS = {
    "review": N_("Cases that wait for an expert"),
    "overview": N_("All farmers"),
    "metrics": N_("Metrics"),
    "models": N_("Model versions"),
    "invite": N_("Who may use the bot"),
}


def start(turn: Turn) -> None:
    turn.say(greeting())


def greeting() -> Message:
    privacy = _(
        "I keep your name, pictures and answers, for your reports and to improve the model. "
        "Only you and the admins can see them. You can keep your pictures out of training in "
        "/settings, get everything with /export, and erase it with /forget."
    )
    return Message(
        title="🌾 " + _("Send me a photo or a short clip of your rice."),
        text=paragraphs(_("I will tell you what I see and what to do."), _tips(), f"🔒 {privacy}"),
        buttons=[
            [
                button("🌐 " + _("Language"), "languages", ""),
                button("⚙️ " + _("Messages and privacy"), "settings"),
            ]
        ],
    )


def help_(turn: Turn) -> None:
    commands = COMMANDS | (ADMIN_COMMANDS if turn.is_admin and turn.is_private else {})
    listing = lines(*(f"/{name} – {_(words)}" for name, words in commands.items()))
    turn.say(Message(title=_("How to take a good photo"), text=paragraphs(_tips(), listing)))


def nudge(turn: Turn) -> None:
    # In a group, people mostly talk to each other.
    if turn.is_private:
        words = _("I can only look at photos and short clips of rice. Send one, or see /help.")
        turn.say(Message(text=f"📷 {words}"))


def _tips() -> str:
    return lines(
        "📷 " + _("Go close, so that the sick part fills the picture."),
        "☀️ " + _("Use daylight, hold still, and tap the leaf to focus."),
        "🎞 " + _("For a clip, move slowly along the plants for 5 to 15 seconds."),
    )
