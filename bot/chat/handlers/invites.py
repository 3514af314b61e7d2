"""/invite: admins can limit the bot to those who use it already and those with a link."""

import hmac
import secrets

from bot.chat.context import TELEGRAM, Context
from bot.chat.messages import Incoming, Message, Text, button
from bot.chat.routes import on_command, on_tap
from bot.chat.turn import Turn
from bot.content.language import N_, _
from bot.content.layout import paragraphs
from storage import state

BOT_NAME = "bot_name"
_CODE = "invite_code"


def admits(context: Context, newcomer: Incoming) -> bool:
    code = state.get(context.db, _CODE)
    if not code or newcomer.channel != TELEGRAM or context.member(TELEGRAM, newcomer.account):
        return True
    words = newcomer.content.text.split() if isinstance(newcomer.content, Text) else []
    return len(words) == 2 and hmac.compare_digest(words[1].encode(), code.encode())


@on_command("invite", "admin", (5, N_("Who may use the bot")))
def show(turn: Turn) -> None:
    link = f"https://t.me/{state.get(turn.db, BOT_NAME)}"
    if code := state.get(turn.db, _CODE):
        text = paragraphs(_("New people need this link:"), f"{link}?start={code}")
        choices = [button(_("New link"), "invite", 1), button(_("Open to all"), "invite", 0)]
    else:
        text = paragraphs(_("Anyone can use the bot."), link)
        choices = [button(_("Require an invite link"), "invite", 1)]
    turn.rewrite(Message(title=_("Who may use the bot"), text=text, buttons=[choices]))


@on_tap("invite", "admin")
def require(turn: Turn, required: bool) -> None:
    state.put(turn.db, _CODE, secrets.token_urlsafe(12) if required else None)
    show(turn)
