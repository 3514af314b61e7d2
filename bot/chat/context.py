"""What every part of the conversation works with, and how it writes to people."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from sqlite_utils import Database

from bot.chat.messages import Message
from bot.config.settings import Settings
from bot.content.language import speaking
from storage import farmers, outbox, staff
from storage.farmers import Farmer
from storage.media import Media
from storage.outbox import Envelope
from storage.staff import Member

TELEGRAM, WEB, API = "telegram", "web", "api"


@dataclass(frozen=True)
class Context:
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

    def tell_admins(self, compose: Callable[[], Message]) -> None:
        for admin in self.staff_on_telegram("admin"):
            self.tell(admin, compose)

    def tell_experts(self, compose: Callable[[], Message]) -> None:
        for expert in self.staff_on_telegram("admin", "expert"):
            self.tell(expert, compose)

    def tell_member(self, staff_id: int, compose: Callable[[], Message]) -> None:
        for member in self._on_telegram(x for x in self._staff() if x.id == staff_id):
            self.tell(member, compose)

    def staff_on_telegram(self, *roles: staff.Role) -> list[Farmer]:
        return self._on_telegram(x for x in self._staff() if x.role in roles)

    def member(self, channel: str, account: str) -> Member | None:
        """The member of staff who has this account, if one does."""
        return next(
            (x for x in self._staff() if (channel, account) == (TELEGRAM, x.telegram)), None
        )

    @property
    def has_experts(self) -> bool:
        return bool(self._staff())

    def _staff(self) -> list[Member]:
        """Without a bot, those known only by their Telegram account cannot be reached."""
        everyone = staff.active(self.db)
        return [x for x in everyone if self.settings.telegram_token or not x.from_settings]

    def _on_telegram(self, members: Iterable[Member]) -> list[Farmer]:
        accounts = (x.telegram for x in members if x.telegram and self.settings.telegram_token)
        return [
            farmers.find(self.db, TELEGRAM, x) or farmers.add(self.db, TELEGRAM, x, "", "en")
            for x in accounts
        ]
