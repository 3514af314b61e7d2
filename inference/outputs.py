"""The files that a scan for a reply writes: one stem, and these endings."""

from pathlib import Path

LABELLED_PHOTO = ".jpg"
CLEAN_PHOTO = ".clean.jpg"
"""Unmarked and without metadata, for training."""
LABELLED_CLIP = ".mp4"
THUMBNAIL = ".thumb.jpg"
STILLS = ".stills.jpg"
"""The sharpest view of each finding."""
KEY_FRAMES = ".frames.zip"
"""Unmarked key frames, named by frame index, for training."""
ENDINGS = (LABELLED_PHOTO, CLEAN_PHOTO, LABELLED_CLIP, THUMBNAIL, STILLS, KEY_FRAMES)


def named(stem: Path, ending: str) -> Path:
    return stem.with_name(stem.name + ending)


def written(stem: Path) -> dict[str, Path]:
    return {ending: path for ending in ENDINGS if (path := named(stem, ending)).exists()}


def fitted(size: tuple[int, int], long_side: int, short_side: int) -> tuple[int, int]:
    """The largest size within these sides that H.264 takes, never an enlargement."""
    scale = min(1, long_side / max(size), short_side / min(size))
    width, height = (max(2, int(side * scale + 1e-6) // 2 * 2) for side in size)
    return width, height


def reply_size(size: tuple[int, int]) -> tuple[int, int]:
    return fitted(size, 1280, 720)
