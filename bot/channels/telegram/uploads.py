"""The files that go with a message: its attachment, and any drawings of its buttons."""

import io
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from telegram import InputFile, InputMediaDocument, InputMediaPhoto, InputMediaVideo
from telegram.constants import ParseMode

from bot.channels.telegram.rendering import drawings_of
from bot.chat import pictures
from bot.chat.messages import Message
from bot.content.drawings.sheet import SIDE, numbered_sheet
from storage.media import Media

_TYPES = {"photo": "photo", "clip": "video", "voice": "voice", "file": "document"}
_INPUT_MEDIA = {"photo": InputMediaPhoto, "video": InputMediaVideo}


@dataclass(frozen=True)
class File:
    type: str
    """As the Bot API names it."""
    name: str
    data: bytes
    details: dict[str, Any] = field(default_factory=dict)

    def for_sending(self) -> dict[str, Any]:
        return {self.type: InputFile(self.data, self.name), **self.details}

    def for_editing(self, caption: str) -> Any:
        return _INPUT_MEDIA.get(self.type, InputMediaDocument)(
            self.data, caption, parse_mode=ParseMode.HTML, filename=self.name, **self.details
        )


def files_for(media: Media, message: Message) -> list[File]:
    """In the order of sending, less any that was deleted to make room. It draws: use a thread."""
    attached, drawings = _attached(media, message), drawings_of(message)
    if not drawings:
        return [attached] if attached else []
    if attached and attached.type != "photo":
        return [_sheet(drawings, None), attached]
    return [_sheet(drawings, attached)]


def _attached(media: Media, message: Message) -> File | None:
    attachment = message.attachment
    if attachment is None:
        return None
    pictures.prepare(media, attachment)
    path, details = media.path(attachment.name), dict[str, Any]()
    try:
        if attachment.kind in ("clip", "voice"):
            details["duration"] = max(1, round(attachment.duration))
        if attachment.kind == "clip":
            details |= {
                "width": attachment.width,
                "height": attachment.height,
                "thumbnail": media.path(attachment.thumbnail or "").read_bytes(),
                "supports_streaming": True,
            }
        name = attachment.save_as or f"paddyscan{path.suffix}"
        return File(_TYPES[attachment.kind], name, path.read_bytes(), details)
    except FileNotFoundError:
        return None


def _sheet(drawings: tuple[str, ...], photo: File | None) -> File:
    """The farmer's photo stays above the drawings, for comparing."""
    parts = [numbered_sheet(drawings)]
    if photo:
        image, width = Image.open(io.BytesIO(photo.data)), parts[0].shape[1]
        height = min(round(width * image.height / image.width), SIDE)
        parts.insert(0, np.asarray(ImageOps.pad(image, (width, height), color="white")))
    Image.fromarray(np.vstack(parts)).save(file := io.BytesIO(), "JPEG", quality=85)
    return File("photo", "paddyscan.jpg", file.getvalue())
