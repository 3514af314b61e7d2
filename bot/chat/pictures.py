"""Draws a message's picture when it is about to be shown, so that no transaction waits for it."""

import io
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from bot.chat.messages import Attachment, Labelling
from bot.reports.charts import BarChart, draw_bar_chart
from inference import outputs
from inference.files import replacing
from inference.media.drawing import contact_sheet, draw_banner
from inference.media.photos import write_photo
from inference.tokens import Pixels
from storage.media import Media

SMALLEST_SIDE = 640
"""A smaller photo is enlarged, so that its label can be read."""


def prepare(media: Media, attachment: Attachment | None) -> None:
    """Afterwards its file exists, unless what it is drawn from has been deleted."""
    if not attachment or not attachment.drawing or media.path(attachment.name).exists():
        return
    drawing, path = attachment.drawing, media.path(attachment.name)
    picture = draw_bar_chart(drawing) if isinstance(drawing, BarChart) else _label(media, drawing)
    if picture is not None and path.parent.exists():
        with replacing(path) as draft:
            write_photo(picture, draft, 85)


def _label(media: Media, labelling: Labelling) -> Pixels | None:
    pictures = []
    for name in labelling.sources:
        with suppress(FileNotFoundError):
            pictures.append(_read(media.path(name)))
    if not pictures:
        return None
    picture = pictures[0] if len(pictures) == 1 else contact_sheet(pictures)
    draw_banner(picture, labelling.text, labelling.colour)
    return picture


def _read(path: Path) -> Pixels:
    """Of a clip's key frames, the middle one."""
    if path.name.endswith(outputs.KEY_FRAMES):
        with zipfile.ZipFile(path) as frames:
            names = frames.namelist()
            data = frames.read(names[len(names) // 2])
    else:
        data = path.read_bytes()
    image = Image.open(io.BytesIO(data))
    zoom = max(1, SMALLEST_SIDE / max(image.size))
    return np.array(image.resize((round(image.width * zoom), round(image.height * zoom))))
