"""The first pass over a clip: key frames in, counted lesions and a verdict out."""

import io
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

import numpy as np
from PIL import Image

from inference.media.clips import Clip, Converter
from inference.models.devices import pictures_at_once
from inference.models.loaded import Models
from inference.pipelines.clip_verdict import clip_verdict, refusal, verdict_by_lesions
from inference.pipelines.progress import Progress, no_progress
from inference.result import ClipResult, Lesion, Opinion
from inference.tokens import Pixels
from inference.tracking.key_frames import Candidate, KeyFrameChooser
from inference.tracking.motion import Landmarks
from inference.tracking.track_state import Footage, KeyFrame
from inference.tracking.tracker import Track, track_lesions


@dataclass(frozen=True)
class ClipOptions:
    every: float | None = None
    """Detect at this interval in seconds, and not on key frames. 0 is every frame."""
    threshold: float | None = None
    """Report every lesion with this score, and let those alone decide the verdict."""


@dataclass(frozen=True)
class ClipAnalysis:
    footage: Footage
    opinions: Sequence[Opinion]
    """The classifier's, one for each key frame."""
    seconds: float
    key_frame_jpegs: Mapping[int, bytes]
    """By frame index. Empty unless they were asked for."""


def analyse_clip(
    clip: Clip,
    models: Models,
    every: float | None = None,
    keep_key_frames: bool = False,
    progress: Progress = no_progress,
) -> ClipAnalysis:
    """Decodes the clip once, measuring its motion and running the models on its key frames."""
    chooser = KeyFrameChooser(clip, every)
    to_rgb = Converter(clip, models.detector.input_size(clip.size), "rgb24")

    def examine(key: Candidate, pixels: Pixels) -> tuple[KeyFrame, Opinion]:
        opinion, found = models.examine(pixels)
        boxes = found.boxes * np.tile(chooser.size, 2)
        landmarks = Landmarks.of(key.grey)
        return KeyFrame(key.index, boxes, found.scores, key.sharpness, landmarks), opinion

    examined: list[Future[tuple[KeyFrame, Opinion]]] = []
    at_once, jpegs = pictures_at_once(models.device), {}
    with ThreadPoolExecutor(at_once) as background:
        for key in chooser:
            # Decoding runs only a little ahead of the models, so that memory stays flat.
            wait(examined[-at_once - 1 : -at_once])
            pixels = np.array(to_rgb(key.frame).to_ndarray(), np.uint8)
            examined.append(background.submit(examine, key, pixels))
            if keep_key_frames:
                Image.fromarray(pixels).save(jpeg := io.BytesIO(), "JPEG", quality=88)
                jpegs[key.index] = jpeg.getvalue()
            progress(min(1, key.seconds / (clip.declared_seconds or key.seconds + 10)))
    keys, opinions = zip(*(future.result() for future in examined), strict=True)
    footage = Footage(chooser.size, chooser.steps, keys)
    return ClipAnalysis(footage, opinions, chooser.seconds, jpegs)


def conclude(
    clip: Clip, analysis: ClipAnalysis, models: Models, threshold: float | None = None
) -> tuple[ClipResult, dict[int, int]]:
    """The result, and the best frame of each disease's clearest lesion, by that lesion's id."""
    card, footage, opinions = models.detector.card, analysis.footage, analysis.opinions
    opinion, tracks = refusal(opinions), list[Track]()
    if opinion is None:
        tracks = track_lesions(footage, card.threshold if threshold is None else threshold)
        found = [(card.labels[track.label], track.score) for track in tracks]
        if tracks and threshold is not None:
            opinion = verdict_by_lesions(opinions, found)
        else:
            opinion, reported = clip_verdict(opinions, found, card.labels)
            tracks = [track for track in tracks if card.labels[track.label] in reported]
    lesions = tuple(
        _lesion(number, track, card.labels, clip.size) for number, track in enumerate(tracks, 1)
    )
    result = ClipResult(
        **dict(opinion),
        width=clip.size[0],
        height=clip.size[1],
        model=models.clip_version,
        frames=len(footage.steps),
        duration=round(analysis.seconds, 3),
        key_frames=tuple(key.index for key in footage.keys),
        lesions=lesions,
    )
    clearest = {x.label: x.id for x in sorted(lesions, key=lambda x: x.score)}
    return result, {number: _best_frame(tracks[number - 1]) for number in clearest.values()}


def _lesion(number: int, track: Track, labels: Sequence[str], size: tuple[int, int]) -> Lesion:
    scale = np.tile(size, 2)
    boxes = {x: tuple((box * scale).round().astype(int).tolist()) for x, box in track.boxes.items()}
    return Lesion(id=number, label=labels[track.label], score=round(track.score, 4), boxes=boxes)


def _best_frame(track: Track) -> int:
    """Of the frames on which it is boxed, the nearest to its clearest key frame."""
    return min(track.boxes, key=lambda index: abs(index - track.best_frame))
