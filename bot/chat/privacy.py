"""/export and /forget."""

from bot.chat.messages import Message, button
from bot.chat.turn import Turn, out_of_date
from bot.content.language import _
from storage import farmers, jobs


def export(turn: Turn) -> None:
    jobs.add(turn.db, "export", turn.farmer.id, turn.chat, turn.reply_to)


def export_all_cases(turn: Turn) -> None:
    jobs.add(turn.db, "table", turn.farmer.id, turn.chat, turn.reply_to)


def ask_to_forget(turn: Turn) -> None:
    choices = [
        button("🗑 " + _("Yes, erase it all"), "forget", turn.farmer.id, 1),
        button(_("No"), "forget", turn.farmer.id, 0),
    ]
    text = _("Erase all your scans, pictures and fields? This cannot be undone.")
    turn.say(Message(text=text, buttons=[choices]))


def forget(turn: Turn, farmer_id: int, sure: bool) -> None:
    if farmer_id != turn.farmer.id:
        raise out_of_date()
    if sure:
        farmers.erase(turn.db, farmer_id)
        turn.erased = True
    turn.rewrite(Message(text=_("All your data is erased.") if sure else _("Nothing was erased.")))
