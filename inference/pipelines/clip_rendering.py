"""Writes the labelled clip, and the picture with the best view of each finding."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import av
import numpy as np
from PIL import Image

from inference.media.clips import Clip, Converter
from inference.media.drawing import (
    Words,
    colour_of,
    contact_sheet,
    draw_banner,
    draw_box,
    headline,
    word,
)
from inference.media.encoding import write_clip
from inference.media.lettering import Colour
from inference.media.overlay import Overlay
from inference.media.photos import squeezed
from inference.pipelines.progress import Progress, no_progress
from inference.result import Box, ClipResult, Lesion
from inference.tokens import Pixels


def write_labelled_clip(
    clip: Clip,
    result: ClipResult,
    path: Path,
    size: tuple[int, int],
    quality: dict[str, str],
    words: Words,
    keep: Collection[int] = (),
    progress: Progress = no_progress,
) -> dict[int, Pixels]:
    """Returns the frames whose indices are in `keep`, at `size` and with nothing drawn on them."""
    convert, legend = Converter(clip, size, "yuv420p"), _legend(result, words)
    line = 2 * max(5, min(size) // 30)
    kept: dict[int, Pixels] = {}

    def labelled() -> Iterator[av.VideoFrame]:
        for index, source in enumerate(clip.frames()):
            frame = convert(source)
            if index in keep:
                kept[index] = np.array(frame.to_ndarray(format="rgb24"), np.uint8)
            progress(index / result.frames)
            overlay = Overlay(frame)
            for lesion in result.lesions:
                if index in lesion.boxes:
                    box = _scaled(lesion.boxes[index], result, size)
                    overlay.box(box, colour_of(lesion.label))
            for row, (text, colour) in enumerate(legend):
                overlay.text(text, colour, 0, row * line, line)
            yield frame

    write_clip(labelled(), path, size, clip.rate, quality)
    return kept


def stills(
    result: ClipResult,
    best_views: Mapping[int, int],
    frames: Mapping[int, Pixels],
    words: Words,
) -> Pixels:
    """`best_views` maps the id of each lesion to show to its best frame, which `frames` holds."""
    pictures = [
        _close_up(lesion, best_views[lesion.id], frames, result, words)
        for lesion in result.lesions
        if lesion.id in best_views
    ]
    if pictures:
        return contact_sheet(pictures, 720 if len(pictures) == 1 else 1080)
    picture = next(iter(frames.values())).copy()
    draw_banner(picture, *headline(result, words))
    return picture


def _close_up(
    lesion: Lesion, index: int, frames: Mapping[int, Pixels], result: ClipResult, words: Words
) -> Pixels:
    frame, side = frames[index], 720
    size = np.array(frame.shape[1::-1])
    box = np.array(_scaled(lesion.boxes[index], result, (size[0], size[1])))
    window = np.minimum(max(1.5 * (box[2:] - box[:2]).max(), size.min() / 2), size).astype(int)
    left, top = corner = ((box[:2] + box[2:] - window) // 2).clip(0, size - window)
    zoom = side / window.max()
    crop = Image.fromarray(frame[top : top + window[1], left : left + window[0]])
    picture = squeezed(crop, (round(window[0] * zoom), round(window[1] * zoom)))
    x1, y1, x2, y2 = ((box - np.tile(corner, 2)) * zoom).astype(int).tolist()
    draw_box(picture, (x1, y1, x2, y2), colour_of(lesion.label))
    draw_banner(picture, word(lesion.label, words), colour_of(lesion.label))
    return picture


def _legend(result: ClipResult, words: Words) -> list[tuple[str, Colour]]:
    if result.verdict != "diagnosis" or not result.lesions:
        return [headline(result, words)]
    return [(f"{word(x, words)}: {count}", colour_of(x)) for x, count in result.counts.items()]


def _scaled(box: Box, result: ClipResult, size: tuple[int, int]) -> Box:
    across, down = size[0] / result.width, size[1] / result.height
    return (
        round(box[0] * across),
        round(box[1] * down),
        round(box[2] * across),
        round(box[3] * down),
    )
