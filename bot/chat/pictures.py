"""Draws a message's picture when it is about to be shown, so that no transaction waits for it."""

import io
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from bot.chat.messages import Attachment, Gallery, Labelling
from bot.reports.charts import BarChart, draw_bar_chart
from inference import outputs
from inference.files import replacing
from inference.media.drawing import contact_sheet, draw_banner
from inference.media.lettering import INK, paste, plate
from inference.media.photos import legible, write_photo
from inference.tokens import Pixels
from storage.media import Media

GALLERY_CELL = 240


def prepare(media: Media, attachment: Attachment | None) -> None:
    """Afterwards its file exists, unless what it is drawn from has been deleted."""
    if not attachment or not attachment.drawing or media.path(attachment.name).exists():
        return
    path, picture = media.path(attachment.name), _draw(media, attachment.drawing)
    if picture is not None and path.parent.exists():
        with replacing(path) as draft:
            write_photo(picture, draft, 85)


def _draw(media: Media, drawing: Labelling | Gallery | BarChart) -> Pixels | None:
    if isinstance(drawing, BarChart):
        return draw_bar_chart(drawing)
    if isinstance(drawing, Gallery):
        cells = [_numbered(*x) for x in _opened(media, drawing.numbered).items()]
        return contact_sheet(cells, 3 * GALLERY_CELL) if cells else None
    photos = list(map(legible, _opened(media, dict(enumerate(drawing.sources))).values()))
    if not photos:
        return None
    picture = contact_sheet(photos) if photos[1:] else photos[0]
    draw_banner(picture, drawing.text, drawing.colour)
    return picture


def _opened(media: Media, names: Mapping[int, str]) -> dict[int, Image.Image]:
    images = {}
    for number, name in names.items():
        with suppress(FileNotFoundError):
            images[number] = _open(media.path(name))
    return images


def _numbered(number: int, image: Image.Image) -> Pixels:
    size = GALLERY_CELL, GALLERY_CELL
    image.draft("RGB", size)  # A JPEG decodes far faster at a fraction of its size.
    cell = np.array(ImageOps.fit(image, size))
    paste(cell, plate(str(number), GALLERY_CELL // 4, INK), 0, 0)
    return cell


def _open(path: Path) -> Image.Image:
    """Of a clip's key frames, the middle one."""
    if path.name.endswith(outputs.KEY_FRAMES):
        with zipfile.ZipFile(path) as frames:
            names = frames.namelist()
            data = frames.read(names[len(names) // 2])
    else:
        data = path.read_bytes()
    return Image.open(io.BytesIO(data))
