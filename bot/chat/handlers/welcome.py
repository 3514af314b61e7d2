"""/start and /help, and the list of commands."""

from bot.chat.messages import Message, button
from bot.chat.routes import menu, on_command
from bot.chat.turn import Turn
from bot.content.language import N_, _, current, languages
from bot.content.layout import lines, paragraphs
from storage.staff import Member


@on_command("start")
def start(turn: Turn) -> None:
    turn.say(greeting())


def greeting() -> Message:
    privacy = _("I keep your name, pictures and messages, which only you and the admins can see.")
    return Message(
        title="🌾 " + _("Send me a photo or a short clip of your rice."),
        text=paragraphs(_("I will tell you what I see and what to do."), f"🔒 {privacy} /settings"),
        buttons=[
            [button("💬 " + _("Describe the problem"), "describe")],
            [button(f"🌐 {languages()[current.get()]}", "languages", "")],
        ],
    )


@on_command("help", listing=(80, N_("How to take a good photo")))
def help_(turn: Turn) -> None:
    commands = commands_for(turn.member if turn.is_private else None)
    listing = lines(*(f"/{name} – {_(words)}" for name, words in commands.items()))
    privacy = _(
        "I keep your name, pictures and messages, for your reports and to improve the model. "
        "Only you and the admins can see them. You can keep your pictures out of training in "
        "/settings, get everything with /export, and erase it with /forget."
    )
    turn.say(
        Message(
            title=_("How to take a good photo"), text=paragraphs(_tips(), listing, f"🔒 {privacy}")
        )
    )


def commands_for(member: Member | None) -> dict[str, str]:
    """The menu of a member of staff or, without one, of a farmer."""
    ours = (menu("expert", "admin") if member.role == "admin" else menu("expert")) if member else {}
    return ours | menu("anywhere", "private")


def nudge(turn: Turn) -> None:
    # In a group, people mostly talk to each other.
    if turn.is_private:
        turn.say(Message(text=what_to_send()))


def what_to_send() -> str:
    return "📷 " + _("I can only look at photos and short clips of rice. Send one, or see /help.")


def _tips() -> str:
    return lines(
        "📷 " + _("Go close, so that the sick part fills the picture."),
        "☀️ " + _("Use daylight, hold still, and tap the leaf to focus."),
        "🎞 " + _("For a clip, move slowly along the plants for 5 to 15 seconds."),
    )
