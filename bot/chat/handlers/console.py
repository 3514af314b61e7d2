"""/console: a sign-in link for an expert or an admin."""

from bot.chat import team
from bot.chat.messages import Message
from bot.chat.routes import on_command
from bot.chat.turn import Turn
from bot.content.language import N_, _
from bot.content.layout import paragraphs


@on_command("console", "expert", (6, N_("Open the console")))
def command(turn: Turn) -> None:
    assert turn.member
    link = team.sign_in_link(turn.db, turn.context.settings, turn.member)
    turn.say(Message(text=paragraphs(_("This link signs you in. It works once, for a day."), link)))
