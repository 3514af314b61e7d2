"""/link: carry an account to another browser, or join it with a Telegram account."""

import secrets
import time
import unicodedata
from itertools import chain, count

from bot.chat.context import TELEGRAM
from bot.chat.messages import Message, button
from bot.chat.routes import on_command, on_tap, on_typed
from bot.chat.turn import Refusal, Turn
from bot.chat.typed_text import folded
from bot.content.language import N_, _
from bot.content.layout import paragraphs
from storage import accounts, farmers, fields

MINUTES = 10
_HOW = N_("Get a code here and type it on the other phone, or in Telegram. Both then share all.")


@on_command("link", "private", (65, N_("Use on another phone")))
def command(turn: Turn, code: str) -> None:
    if code:
        take_code(turn, 0, code)
        return
    choices = [
        [button("📤 " + _("Get a code"), "code")],
        [button("📥 " + _("Type a code"), "join")],
    ]
    turn.say(Message(title=_("Use on another phone"), text=_(_HOW), buttons=choices))


@on_tap("code", "private")
def give_code(turn: Turn) -> None:
    groups = [f"{secrets.randbelow(10_000):04}" for _group in range(3)]
    accounts.issue_code(turn.db, turn.farmer.id, "".join(groups))
    warning = _("It works once, for {count} minutes. Give it to nobody else.", count=MINUTES)
    turn.rewrite(Message(title=" ".join(groups), text=paragraphs(_(_HOW), f"🔒 {warning}")))


@on_tap("join", "private")
def ask_for_code(turn: Turn) -> None:
    turn.expect("code")
    turn.say(Message(text=_("Type only a code that you got on your own other phone.")))


@on_typed("code")
def take_code(turn: Turn, _subject: int, text: str) -> None:
    code = "".join(str(unicodedata.decimal(x)) for x in text if x.isdecimal())
    issuer_id = accounts.redeem_code(turn.db, code, time.time() - 60 * MINUTES)
    if issuer_id is None or issuer_id == turn.farmer.id:
        raise Refusal(_("That code does not work. Get a new one on the other phone."))
    issuer, mine = (farmers.get(turn.db, x) for x in (issuer_id, turn.farmer.id))
    if issuer.channel == mine.channel == TELEGRAM:
        raise Refusal(_("Two Telegram accounts cannot be joined."))
    # Telegram stays the main account, as only there can we write to a farmer unasked.
    main, joining = (mine, issuer) if mine.channel == TELEGRAM else (issuer, mine)
    accounts.join(turn.db, joining.id, main.id)
    _number_namesakes(turn, main.id)
    turn.farmer = farmers.in_chat(turn.db, main.id, turn.chat)
    turn.say(Message(text="✅ " + _("Joined. Your scans and fields are here too. See /history.")))


def _number_namesakes(turn: Turn, farmer_id: int) -> None:
    """Both sides may have had a field of the same name, and farmers choose fields by name."""
    taken = set[str]()
    for field in fields.of_farmer(turn.db, farmer_id):
        names = chain([field.name], (f"{field.name} {number}" for number in count(2)))
        name = next(x for x in names if folded(x) not in taken)
        taken.add(folded(name))
        fields.update(turn.db, field.id, name=name)
