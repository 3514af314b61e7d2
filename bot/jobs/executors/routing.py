"""Chooses a file's queue from its first bytes, since the server's process runs no decoder."""

from pathlib import Path

import filetype
from PIL import Image

from inference.media.photos import PHOTO_FORMATS
from inference.result import Kind

_HEAD_BYTES = 8192


def likely_kind(path: Path) -> Kind:
    """A wrong guess only costs time: either executor scans a file as what it really is."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    mime = filetype.guess_mime(head) if head else "empty"
    if mime == "image/gif":
        return "clip"
    Image.init()
    signature_tests = (Image.OPEN[name][1] for name in PHOTO_FORMATS)
    if any(matches and matches(head) for matches in signature_tests):
        return "photo"
    # Some video formats have no signature. What is known to be no video is soon refused.
    return "clip" if mime is None or mime.startswith("video/") else "photo"
