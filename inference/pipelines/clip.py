"""A clip in; a result and a labelled clip out."""

import zipfile
from pathlib import Path

from PIL import Image

from inference import outputs
from inference.files import replacing
from inference.media import encoding
from inference.media.clips import Clip
from inference.media.drawing import Words
from inference.media.photos import squeezed, write_photo
from inference.models.loaded import Models
from inference.pipelines.clip_analysis import ClipOptions, analyse_clip, conclude
from inference.pipelines.clip_rendering import stills, write_labelled_clip
from inference.pipelines.progress import Progress, stage_of
from inference.result import ClipResult

ANALYSIS_SHARE = 0.6
"""About this share of the time goes on analysis, and the rest on encoding."""


def scan_clip(models: Models, path: Path, out: Path | None, options: ClipOptions) -> ClipResult:
    """`out` gets the labelled clip at its full size."""
    clip = Clip.open(path)
    analysis = analyse_clip(clip, models, options.every)
    result, _ = conclude(clip, analysis, models, options.threshold)
    if out:
        size = outputs.fitted(clip.size, max(clip.size), min(clip.size))
        with replacing(out) as draft:
            write_labelled_clip(clip, result, draft, size, encoding.FAITHFUL, {})
    return result


def answer_clip(
    models: Models, path: Path, stem: Path, words: Words, progress: Progress
) -> ClipResult:
    """Writes the files of a reply beside `stem`, and the key frames for retraining."""
    analysing = stage_of(progress, 0, ANALYSIS_SHARE)
    rendering = stage_of(progress, ANALYSIS_SHARE, 1)
    clip = Clip.open(path)
    analysis = analyse_clip(clip, models, keep_key_frames=True, progress=analysing)
    result, best_views = conclude(clip, analysis, models)

    with zipfile.ZipFile(outputs.named(stem, outputs.KEY_FRAMES), "w") as archive:
        for index, jpeg in analysis.key_frame_jpegs.items():
            archive.writestr(f"{index}.jpg", jpeg)
    out, size = outputs.named(stem, outputs.LABELLED_CLIP), outputs.reply_size(clip.size)
    shown = {*best_views.values()} or {result.key_frames[0]}
    frames = write_labelled_clip(clip, result, out, size, encoding.SMALL, words, shown, rendering)
    write_photo(stills(result, best_views, frames, words), outputs.named(stem, outputs.STILLS), 80)
    thumbnail = squeezed(Image.fromarray(frames[min(frames)]), outputs.fitted(size, 320, 320))
    write_photo(thumbnail, outputs.named(stem, outputs.THUMBNAIL), 80)
    return result
