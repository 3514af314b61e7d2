"""Adding and removing experts and admins, from the command line, the console or a chat."""

from sqlite_utils import Database
from yarl import URL

from bot.chat.typed_text import folded, one_line
from bot.config.settings import Settings
from inference.errors import InputError
from storage import sign_ins, staff, state
from storage.staff import Member, Role

LONGEST_NAME = 60
LISTENING_PORT = "listening_port"
"""The server notes it in the database, for commands that are run without its settings."""


def enrol(db: Database, name: str, role: Role | None, telegram: int | None = None) -> Member:
    """A known name is the same person. Without a role they keep theirs, or a new one is admin."""
    name = one_line(name)
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"A name has 1 to {LONGEST_NAME} letters.")
    known = _named(db, name)
    if known and (role not in (None, known.role) or telegram):
        _require_changeable(known)
    staff_id = known.id if known else staff.add(db, name, "admin")
    if role:
        staff.set_role(db, staff_id, role)
    if telegram:
        for other in staff.active(db):
            if other.telegram == str(telegram) and other.id != staff_id:
                raise InputError(f"That Telegram account is already in use by {other.title}.")
        staff.set_telegram(db, staff_id, str(telegram))
    return staff.get(db, staff_id)


def dismiss(db: Database, name: str) -> Member:
    if (member := _named(db, name)) is None:
        raise InputError(f"Nobody is called {one_line(name)}.")
    _require_changeable(member)
    staff.remove(db, member.id)
    return member


def sign_in_link(db: Database, settings: Settings, member: Member) -> str:
    secret = sign_ins.issue(db, "link", member.id)
    return str(_address(db, settings).with_path(f"/admin/sign-in/{secret}"))


def _address(db: Database, settings: Settings) -> URL:
    if public := settings.public_url or settings.webhook_url:
        return URL(str(public)).origin()
    is_given = "port" in settings.model_fields_set and settings.port
    port = is_given or state.get(db, LISTENING_PORT) or settings.port
    host = "localhost" if settings.host in ("0.0.0.0", "::") else settings.host
    return URL.build(scheme="http", host=host, port=port)


def _named(db: Database, name: str) -> Member | None:
    return next((x for x in staff.active(db) if folded(x.title) == folded(name)), None)


def _require_changeable(member: Member) -> None:
    if member.from_settings:
        raise InputError(f"{member.title} is named in PADDYSCAN_ADMINS. Change it there.")
