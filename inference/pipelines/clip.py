"""A clip in; a result and a labelled clip out."""

import io
import zipfile
from collections.abc import Callable
from pathlib import Path

import av
import numpy as np
from PIL import Image

from inference import outputs
from inference.files import replacing
from inference.media import encoding
from inference.media.clips import Clip
from inference.media.drawing import (
    Words,
)
from inference.media.photos import squeezed, write_photo
from inference.models.loaded import Models
from inference.pipelines.clip_analysis import ClipOptions, conclude, watch
from inference.pipelines.clip_rendering import stills, write_labelled_clip
from inference.result import ClipResult
from inference.tokens import Pixels


def scan_clip(models: Models, path: Path, out: Path | None, options: ClipOptions) -> ClipResult:
    """`out` gets the labelled clip at its full size."""
    clip = Clip.open(path)
    watched = watch(clip, models, options.every)
    result, _ = conclude(clip, watched, models, options.threshold)
    if out:
        size = outputs.fitted(clip.size, max(clip.size), min(clip.size))
        with replacing(out) as draft:
            write_labelled_clip(clip, result, draft, size, encoding.FAITHFUL, {})
    return result


def answer_clip(
    models: Models, path: Path, stem: Path, words: Words, progress: Callable[[float], None]
) -> ClipResult:
    clip = Clip.open(path)
    with zipfile.ZipFile(outputs.named(stem, outputs.KEY_FRAMES), "w") as kept:

        def keep(index: int, seconds: float, pixels: Pixels) -> None:
            Image.fromarray(pixels).save(jpeg := io.BytesIO(), "JPEG", quality=88)
            kept.writestr(f"{index}.jpg", jpeg.getvalue())
            progress(0.6 * min(1, seconds / (clip.declared_seconds or seconds + 10)))

        watched = watch(clip, models, on_key_frame=keep)
    result, best_views = conclude(clip, watched, models)

    wanted, frames = {*best_views.values()} or {result.key_frames[0]}, dict[int, Pixels]()

    def grab(index: int, frame: av.VideoFrame) -> None:
        if index in wanted:
            frames[index] = np.array(frame.to_ndarray(format="rgb24"), np.uint8)
        progress(0.6 + 0.4 * index / result.frames)

    out, size = outputs.named(stem, outputs.LABELLED_CLIP), outputs.reply_size(clip.size)
    write_labelled_clip(clip, result, out, size, encoding.SMALL, words, grab)
    write_photo(stills(result, best_views, frames, words), outputs.named(stem, outputs.STILLS), 80)
    thumbnail = squeezed(Image.fromarray(frames[min(frames)]), outputs.fitted(size, 320, 320))
    write_photo(thumbnail, outputs.named(stem, outputs.THUMBNAIL), 80)
    return result
