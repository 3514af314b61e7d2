"""One exchange with one farmer. All that it stores and says is a single transaction."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from sqlite_utils import Database

from bot.chat.messages import Message
from bot.config.settings import Settings
from bot.content.language import _, speaking
from storage import farmers, outbox
from storage.farmers import Farmer
from storage.media import Media
from storage.outbox import Envelope

TELEGRAM, WEB, API = "telegram", "web", "api"
AWAIT_SECONDS = 30 * 60


class Refusal(Exception):
    """Ends a turn with one sentence for the farmer, and undoes whatever the turn had stored."""


def out_of_date() -> Refusal:
    return Refusal(_("This button no longer works."))


@dataclass(frozen=True)
class Context:
    """What every part of the conversation works with."""

    db: Database
    media: Media
    settings: Settings

    def post(self, envelope: Envelope, message: Message) -> None:
        if envelope.channel != API:  # Programs read results, and have no chat.
            outbox.add(self.db, envelope, message.model_dump_json(exclude_defaults=True))

    def tell(self, farmer: Farmer, compose: Callable[[], Message]) -> None:
        """Write to someone unasked: privately, and in their language."""
        if farmer.reachable and farmer.channel != API:
            with speaking(farmer.language):
                self.post(Envelope(farmer.channel, farmer.account, farmer.id), compose())

    def admins(self) -> list[Farmer]:
        accounts = map(str, sorted(self.settings.admins)) if self.has_experts else ()
        return [
            farmers.find(self.db, TELEGRAM, x) or farmers.add(self.db, TELEGRAM, x, "", "en")
            for x in accounts
        ]

    def tell_admins(self, compose: Callable[[], Message]) -> None:
        for admin in self.admins():
            self.tell(admin, compose)

    @property
    def has_experts(self) -> bool:
        return bool(self.settings.admins and self.settings.telegram_token)

    def is_admin(self, channel: str, account: str) -> bool:
        return channel == TELEGRAM and int(account) in self.settings.admins


@dataclass
class Turn:
    context: Context
    farmer: Farmer
    chat: str
    reply_to: int | None = None
    tapped: int | None = None
    toast: str | None = None
    """A few words that acknowledge a tap."""
    job_id: int | None = None
    erased: bool = False

    @property
    def db(self) -> Database:
        return self.context.db

    @property
    def is_admin(self) -> bool:
        return self.context.is_admin(self.farmer.channel, self.farmer.account)

    @property
    def is_private(self) -> bool:
        return self.chat == self.farmer.account

    def say(self, message: Message, case_id: int | None = None) -> None:
        self.context.post(self._envelope(case_id), message)

    def rewrite(self, message: Message, case_id: int | None = None) -> None:
        """Replace the words and buttons of the tapped message, or else say it anew."""
        self.context.post(replace(self._envelope(case_id), replaces=self.tapped), message)

    def change(self, **changes: object) -> None:
        self.farmer = farmers.update(self.db, self.farmer.id, **changes)

    def expect(self, kind: str, subject: int = 0) -> None:
        """Treat what the farmer sends next in this chat as the answer to a question."""
        self.change(awaiting=f"{kind} {subject} {self.chat}", awaiting_since=time.time())

    def take_expectation(self) -> tuple[str, int]:
        """The open question and its subject, if any. It stays closed unless asked again."""
        if not self.farmer.awaiting:
            return "", 0
        kind, subject, chat = self.farmer.awaiting.split(" ")
        if chat != self.chat:
            return "", 0
        fresh = time.time() - (self.farmer.awaiting_since or 0) < AWAIT_SECONDS
        self.change(awaiting=None, awaiting_since=None)
        return (kind, int(subject)) if fresh else ("", 0)

    def _envelope(self, case_id: int | None) -> Envelope:
        owner = None if self.erased else self.farmer.id
        return Envelope(self.farmer.channel, self.chat, owner, self.reply_to, case_id=case_id)
