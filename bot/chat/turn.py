"""One exchange with one farmer. All that it stores and says is a single transaction."""

import time
from dataclasses import dataclass, replace

from sqlite_utils import Database

from bot.chat.context import Context
from bot.chat.messages import Message
from bot.content.language import _
from storage import farmers
from storage.farmers import Farmer
from storage.outbox import Envelope
from storage.staff import Member

AWAIT_SECONDS = 30 * 60


class Refusal(Exception):
    """Ends a turn with one sentence for the farmer, and undoes whatever the turn had stored."""


class OutOfDate(Refusal):
    """What a button or a question was about has gone."""


def out_of_date() -> Refusal:
    return OutOfDate(_("This button no longer works."))


def not_yours() -> Refusal:
    return Refusal(_("Only the person who sent this can answer."))


@dataclass
class Turn:
    context: Context
    farmer: Farmer
    chat: str
    reply_to: str | None = None
    tapped: str | None = None
    """The message whose button was tapped."""
    offered_on: int | None = None
    """The revision of the case that the button was drawn for, if it says."""
    toast: str | None = None
    """A few words that acknowledge a tap."""
    job_id: int | None = None
    erased: bool = False

    def __post_init__(self) -> None:
        if self.chat != self.farmer.account:  # It may be a browser that they have joined.
            self.farmer = farmers.in_chat(self.db, self.farmer.id, self.chat)

    @property
    def db(self) -> Database:
        return self.context.db

    @property
    def member(self) -> Member | None:
        return self.context.member(self.farmer.channel, self.farmer.account)

    @property
    def is_private(self) -> bool:
        return self.chat == self.farmer.account

    @property
    def group(self) -> str | None:
        """In a group, only what was sent to that group may be shown."""
        return None if self.is_private else self.chat

    def say(self, message: Message, case_id: int | None = None) -> None:
        self.context.post(self._envelope(case_id), message)

    def rewrite(self, message: Message, case_id: int | None = None) -> None:
        """Replace the tapped message, or else say it anew."""
        self.context.post(replace(self._envelope(case_id), replaces=self.tapped), message)

    def change(self, **changes: object) -> None:
        farmers.update(self.db, self.farmer.id, **changes)
        self.farmer = farmers.in_chat(self.db, self.farmer.id, self.chat)

    def expect(self, question: str, subject: int = 0) -> None:
        """Treat what the farmer sends next in this chat as the answer to a question."""
        self.change(awaiting=f"{question} {subject} {self.chat}", awaiting_since=time.time())

    def expectation(self, within: float = AWAIT_SECONDS) -> tuple[str, int]:
        """The question that is open in this chat, if any, and its subject."""
        question, subject, chat = (self.farmer.awaiting or " 0 ").split(" ")
        fresh = time.time() - (self.farmer.awaiting_since or 0) < within
        return (question, int(subject)) if fresh and chat == self.chat else ("", 0)

    def stop_expecting(self) -> None:
        if self.expectation()[0]:
            self.change(awaiting=None, awaiting_since=None)

    def _envelope(self, case_id: int | None) -> Envelope:
        owner = None if self.erased else self.farmer.id
        return Envelope(self.farmer.channel, self.chat, owner, self.reply_to, case_id=case_id)
