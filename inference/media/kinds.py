"""Tells photos from clips by their bytes, since names and declared types often lie."""

from contextlib import suppress
from pathlib import Path

import filetype
from PIL import Image

from inference.errors import MediaError
from inference.media import limits
from inference.media.clips import Clip
from inference.media.photos import PHOTO_FORMATS, damaged_photo
from inference.result import Kind


def kind_of(path: Path) -> Kind:
    size = path.stat().st_size
    if size == 0:
        raise MediaError("This file is empty. Send the photo or clip again.")
    if size > limits.MAX_BYTES:
        raise too_many_bytes()
    # Pillow's parsers raise errors of every type on bytes that are not a whole photo.
    with suppress(Exception), Image.open(path, formats=PHOTO_FORMATS) as image:
        # Only a GIF's frames are a film: in MPO and HEIC they are depth maps and previews.
        moving = image.format == "GIF" and getattr(image, "is_animated", False)
        return "clip" if moving else "photo"
    _refuse_known_others(filetype.guess(path))
    Clip.open(path)
    return "clip"


def too_many_bytes() -> MediaError:
    return MediaError(
        "This file is over {limit} MB. Send a shorter clip.", limit=limits.MAX_BYTES // 10**6
    )


def _refuse_known_others(guess: filetype.Type | None) -> None:
    if guess is None or guess.mime.startswith("video/"):
        return
    if guess.extension == "pdf":
        raise MediaError("This is a PDF. Send a photo or a clip.")
    if guess.mime.startswith("audio/"):
        raise MediaError("This file has sound but no picture. Send a photo or a clip.")
    if guess.extension in ("jpg", "png", "webp", "heic", "avif", "gif"):
        raise damaged_photo()
    raise MediaError(
        "I cannot read {format} files. Send a photo or a clip.", format=guess.extension.upper()
    )
