"""Sends one message to many farmers: an admin's own, or an outbreak warning.

A reader leaves the broadcast's queue in the transaction that puts their message in the outbox,
so a crash neither skips nor repeats anyone.
"""

import time
from functools import partial

from sqlite_utils import Database

from bot.chat.context import API, Context
from bot.chat.messages import Message, button
from bot.chat.turn import Refusal, out_of_date
from bot.chat.typed_message import within
from bot.content.language import _
from bot.content.layout import paragraphs
from bot.content.loader import content
from bot.content.names import name_of
from storage import broadcasts, farmers
from storage.alerts import Circle
from storage.broadcasts import Audience, Broadcast

LONGEST_TEXT = 2000
DRAFT_SECONDS = 86400
AT_ONCE = 100
"""Keeps a transaction short, so that answers go on between them."""


def count_readers(db: Database, audience: Audience) -> int:
    return len(broadcasts.readers(db, audience, "announcements", without_chat=API))


def draft(context: Context, text: str, audience: Audience, author_id: int) -> int:
    broadcast_id = broadcasts.add(context.db, within(text, LONGEST_TEXT), author_id)
    broadcasts.address(context.db, broadcast_id, audience)
    return broadcast_id


def unsent(db: Database, broadcast_id: int) -> Broadcast:
    broadcast = broadcasts.get(db, broadcast_id)
    if broadcast and broadcast.sent:
        raise Refusal(_("An admin has already decided this."))
    if broadcast is None or time.time() - broadcast.created > DRAFT_SECONDS:
        raise out_of_date()
    return broadcast


def send(context: Context, broadcast_id: int) -> int:
    """Returns the number of readers. A draft can be sent only once."""
    broadcast = unsent(context.db, broadcast_id)
    readers = broadcasts.readers(context.db, broadcast.audience, broadcast.switch, without_chat=API)
    broadcasts.enqueue(context.db, broadcast_id, readers)
    post_some(context)
    return len(readers)


def warn(context: Context, label: str, circle: Circle) -> int:
    broadcast_id = broadcasts.add(context.db, "", None, warns_of=label)
    broadcasts.address(context.db, broadcast_id, Audience(near=circle))
    return send(context, broadcast_id)


def post_some(context: Context) -> None:
    for broadcast_id, farmer_id in broadcasts.dequeue(context.db, AT_ONCE):
        broadcast, farmer = (
            broadcasts.get(context.db, broadcast_id),
            farmers.get(context.db, farmer_id),
        )
        if broadcast and getattr(farmer, broadcast.switch):
            context.tell(farmer, partial(as_message, broadcast))


def as_message(broadcast: Broadcast) -> Message:
    title, text = "📣 " + _("From your adviser"), broadcast.text
    if label := broadcast.warns_of:
        title = "⚠️ " + _("Found in your area: {name}", name=name_of(label))
        if problem := content().problems.get(label):
            look = _("Walk your field and send me a photo of anything like this:")
            text = paragraphs(look, _(problem.signs))
    stop = button("🔕 " + _("Stop these messages"), "mute", broadcast.switch)
    return Message(title=title, text=text, buttons=[[stop]], bulk=True)
