"""What passes between the conversation and a channel. All text is plain, never markup."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from bot.reports.charts import BarChart
from inference.media.lettering import Colour


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Tap:
    action: str
    message_id: str | None
    """The message with the button, if it can still be edited."""


@dataclass(frozen=True)
class Place:
    latitude: float
    longitude: float


@dataclass(frozen=True)
class Upload:
    source: str
    album: str | None = None
    caption: str = ""


@dataclass(frozen=True)
class Voice:
    source: str
    seconds: float = 0


@dataclass(frozen=True)
class Stray:
    """A sticker, a contact or anything else that we cannot use."""


Content = Text | Tap | Place | Upload | Voice | Stray


@dataclass(frozen=True)
class Incoming:
    channel: str
    account: str
    chat: str
    content: Content
    name: str = ""
    language: str | None = None
    message_id: str | None = None
    replies_to: str | None = None
    """The id of the message that this one answers."""


class Button(BaseModel, frozen=True):
    text: str
    action: str
    picture: str | None = None
    """The name of one of the key's drawings."""


class Labelling(BaseModel, frozen=True):
    """Stored pictures, side by side, under a banner."""

    sources: tuple[str, ...]
    text: str
    colour: Colour


class Gallery(BaseModel, frozen=True):
    """Stored pictures, small, each with its number."""

    numbered: dict[int, str]


class Attachment(BaseModel, frozen=True):
    kind: Literal["photo", "clip", "voice", "file"]
    name: str
    """In the media folder."""
    save_as: str | None = None
    width: int = 0
    height: int = 0
    duration: float = 0
    thumbnail: str | None = None
    temporary: bool = False
    """Made for this message alone, and deleted with it."""
    drawing: Labelling | Gallery | BarChart | None = None
    """How to make the file. A channel calls `pictures.prepare` before it shows the message."""


class Message(BaseModel, frozen=True):
    title: str = ""
    text: str = ""
    buttons: Sequence[Sequence[Button]] = ()
    attachment: Attachment | None = None
    location_button: str | None = None
    """The words on a button that shares where the farmer stands."""
    ends_location_request: bool = False
    bulk: bool = False
    """One of many that nobody is waiting for. It yields to answers."""
    echo: bool = False
    """The farmer's own words, for channels that keep no record of those."""


def button(text: str, verb: str, *arguments: object, revision: int | None = None) -> Button:
    call = ":".join(map(str, (verb, *arguments)))
    return Button(text=text, action=call if revision is None else f"{call}@{revision}")


def in_rows(buttons: Iterable[Button], width: int) -> list[list[Button]]:
    listed = list(buttons)
    return [listed[start : start + width] for start in range(0, len(listed), width)]
