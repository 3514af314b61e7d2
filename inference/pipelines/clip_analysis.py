"""The first pass over a clip: key frames in, counted lesions and a verdict out."""

import io
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

import numpy as np
from PIL import Image

from inference.labels import HEALTHY
from inference.media.clips import Clip, Converter
from inference.models.devices import pictures_at_once
from inference.models.loaded import Models
from inference.pipelines.progress import Progress, no_progress
from inference.result import ClipResult, Lesion, Opinion, Verdict, ranked
from inference.tokens import Pixels
from inference.tracking.key_frames import Candidate, KeyFrameChooser
from inference.tracking.motion import Landmarks
from inference.tracking.track_state import Footage, KeyFrame
from inference.tracking.tracker import Track, track_lesions

SURE_LESION = 0.6
"""A clip is diagnosed only if one of its lesions scores this much."""
CLEAR_LESION = 0.45
"""Beside a disease with a lesion this clear, one without any is more often wrong than right."""


@dataclass(frozen=True)
class ClipOptions:
    every: float | None = None
    """Detect at this interval in seconds, and not on key frames. 0 is every frame."""
    threshold: float | None = None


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
    card = models.detector.card
    opinion = _without_lesions(analysis.opinions)
    tracks: list[Track] = []
    if opinion.verdict in ("diagnosis", "unsure"):
        tracks = track_lesions(analysis.footage, card.threshold if threshold is None else threshold)
    if threshold is None:
        tracks = of_clear_diseases(tracks)
    scale = np.tile(clip.size, 2)
    lesions = tuple(
        Lesion(
            id=number,
            label=card.labels[track.label],
            score=round(track.score, 4),
            boxes={
                index: tuple((box * scale).round().astype(int).tolist())
                for index, box in track.boxes.items()
            },
        )
        for number, track in enumerate(tracks, 1)
    )
    if lesions:
        opinion = _with_lesions(lesions, opinion, SURE_LESION if threshold is None else threshold)
    result = ClipResult(
        **dict(opinion),
        width=clip.size[0],
        height=clip.size[1],
        model=models.clip_version,
        frames=len(analysis.footage.steps),
        duration=round(analysis.seconds, 3),
        key_frames=tuple(key.index for key in analysis.footage.keys),
        lesions=lesions,
    )
    clearest = {x.label: x.id for x in sorted(lesions, key=lambda x: x.score)}
    return result, {number: _best_frame(tracks[number - 1]) for number in clearest.values()}


def of_clear_diseases(tracks: Sequence[Track]) -> list[Track]:
    """All of them if none is clear, so that faint lesions still keep a clip from being healthy."""
    clear = {track.label for track in tracks if track.score >= CLEAR_LESION}
    return [track for track in tracks if track.label in clear or not clear]


def _best_frame(track: Track) -> int:
    return min(track.boxes, key=lambda index: abs(index - track.best_frame))


def _without_lesions(opinions: Sequence[Opinion]) -> Opinion:
    """What the classifier makes of the key frames together."""
    usable = [x for x in opinions if x.verdict in ("diagnosis", "unsure")]
    heard = usable or opinions
    scores = ranked({x: float(np.mean([y.scores[x] for y in heard])) for x in heard[0].scores})
    label, flaw = next(iter(scores)), None
    diagnoses = Counter(x.label for x in usable if x.verdict == "diagnosis")
    verdict: Verdict
    # A farmer may film the bund on the way, so a third of the key frames is enough.
    if len(usable) < len(opinions) / 3:
        refusals = Counter((x.verdict, x.flaw) for x in opinions if x not in usable)
        verdict, flaw = refusals.most_common(1)[0][0]
    elif diagnoses[label] >= len(usable) / 2 and (label != HEALTHY or len(diagnoses) == 1):
        verdict = "diagnosis"
    else:
        verdict = "unsure"
    return Opinion(verdict=verdict, label=label, confidence=scores[label], scores=scores, flaw=flaw)


def _with_lesions(lesions: Sequence[Lesion], overall: Opinion, sure: float) -> Opinion:
    best = {x.label: x.score for x in sorted(lesions, key=lambda x: x.score)}
    weight = {label: sum(x.score for x in lesions if x.label == label) for label in best}
    label = max(best, key=lambda x: (best[x] >= sure, weight[x]))
    scores = ranked(
        {x: min(score, min(best.values())) for x, score in overall.scores.items()} | best
    )
    verdict: Verdict = "diagnosis" if best[label] >= sure else "unsure"
    return Opinion(verdict=verdict, label=label, confidence=best[label], scores=scores)
