"""/export and /forget."""

import time

from bot.chat.context import WEB
from bot.chat.messages import Message, button
from bot.chat.routes import on_command, on_tap
from bot.chat.turn import Refusal, Turn, out_of_date
from bot.content.language import N_, _
from storage import farmers, jobs

HOURLY_EXPORTS = 3
"""Each one copies all of a farmer's pictures, and holds up everyone else's."""


@on_command("export", "private", (70, N_("Get all your data")))
def export(turn: Turn) -> None:
    _start_export(turn, "export")


@on_tap("table", "admin")
def export_all_cases(turn: Turn) -> None:
    _start_export(turn, "table")


@on_command("forget", "private", (90, N_("Erase all your data")))
def ask_to_forget(turn: Turn) -> None:
    choices = [
        button("🗑 " + _("Yes, erase it all"), "forget", turn.farmer.id, 1),
        button(_("No"), "forget", turn.farmer.id, 0),
    ]
    text = _("Erase all your scans, pictures and fields? This cannot be undone.")
    turn.say(Message(text=text, buttons=[choices]))


@on_tap("forget", "private")
def forget(turn: Turn, farmer_id: int, sure: bool) -> None:
    if farmer_id != turn.farmer.id:
        raise out_of_date()
    if sure:
        farmers.erase(turn.db, farmer_id)
        turn.erased = True
        if turn.farmer.channel == WEB:  # The page says it, having no outbox left to read.
            return
    turn.rewrite(Message(text=_("All your data is erased.") if sure else _("Nothing was erased.")))


def _start_export(turn: Turn, task: jobs.Task) -> None:
    if jobs.count_since(turn.db, turn.farmer.id, time.time() - 3600, task) >= HOURLY_EXPORTS:
        raise Refusal(_("You asked for this a short while ago. Please try again in an hour."))
    jobs.add(turn.db, task, turn.farmer.id, turn.chat, turn.reply_to)
