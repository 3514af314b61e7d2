"""A file in; a result and labelled files out. The CLI and the server both scan through this."""

import io
import zipfile
from collections.abc import Callable, Collection
from pathlib import Path

import av
import numpy as np
from PIL import Image

from inference import outputs
from inference.clip.rendering import stills, write_labelled_clip
from inference.clip.scanning import ClipOptions, conclude, watch
from inference.files import replacing
from inference.labels import HEALTHY
from inference.media import encoding
from inference.media.clips import Clip
from inference.media.drawing import (
    Words,
    colour_of,
    draw_banner,
    draw_box,
    draw_evidence,
    headline,
    word,
)
from inference.media.photos import WORKING_SIDE, Photo, read_photo, squeezed, write_photo
from inference.models import Models
from inference.photo.network import Look
from inference.result import ClipResult, Kind, PhotoResult
from inference.tokens import Pixels

SMALLEST_REPLY = 640
"""A smaller photo is enlarged in a reply, so that its label can be read."""


class Scanner:
    def __init__(self, models: Models) -> None:
        self.models = models

    def warm_up(self, kind: Kind) -> None:
        blank = np.zeros((224, 224, 3), np.uint8)
        if kind == "clip":
            self.models.examine(blank)
        else:
            self._diagnose(Photo(Image.fromarray(blank), (224, 224)))

    def scan_photo(self, path: Path, out: Path | None = None) -> PhotoResult:
        """`out` gets the labelled photo at its full size."""
        photo = read_photo(path)
        result, look = self._diagnose(photo)
        if out:
            full = read_photo(path, None) if max(photo.size) > WORKING_SIDE else photo
            with replacing(out) as draft:
                write_photo(self._labelled(np.array(full.image), result, look, {}), draft, 90)
        return result

    def answer_photo(self, path: Path, stem: Path, words: Words) -> PhotoResult:
        photo = read_photo(path)
        result, look = self._diagnose(photo)
        write_photo(np.asarray(photo.image), outputs.named(stem, outputs.CLEAN_PHOTO), 92)
        labelled = self._labelled(_legible(photo), result, look, words)
        write_photo(labelled, outputs.named(stem, outputs.LABELLED_PHOTO), 80)
        return result

    def draw_boxes(self, path: Path, stem: Path, labels: Collection[str], words: Words) -> int:
        """Box the lesions of these labels on a photo, and count them."""
        photo, detector = read_photo(path), self.models.detector
        _, found = self.models.examine(squeezed(photo.image, detector.input_size(photo.size)))
        picture, marked, found = _legible(photo), [], found.distinct(detector.card.threshold)
        for box, scores in zip(found.boxes, found.scores, strict=True):
            label = detector.card.labels[scores.argmax()]
            if label in labels:
                left, top, right, bottom = (
                    (box * np.tile(picture.shape[1::-1], 2)).astype(int).tolist()
                )
                draw_box(picture, (left, top, right, bottom), colour_of(label))
                marked.append(label)
        if marked:
            names = (f"{word(x, words)}: {marked.count(x)}" for x in dict.fromkeys(marked))
            draw_banner(picture, "  ".join(names), colour_of(marked[0]))
            write_photo(picture, outputs.named(stem, outputs.LABELLED_PHOTO), 80)
        return len(marked)

    def scan_clip(self, path: Path, out: Path | None, options: ClipOptions) -> ClipResult:
        """`out` gets the labelled clip at its full size."""
        clip = Clip.open(path)
        watched = watch(clip, self.models, options.every)
        result, _ = conclude(clip, watched, self.models, options.threshold)
        if out:
            size = outputs.fitted(clip.size, max(clip.size), min(clip.size))
            with replacing(out) as draft:
                write_labelled_clip(clip, result, draft, size, encoding.FAITHFUL, {})
        return result

    def answer_clip(
        self, path: Path, stem: Path, words: Words, progress: Callable[[float], None]
    ) -> ClipResult:
        clip = Clip.open(path)
        with zipfile.ZipFile(outputs.named(stem, outputs.KEY_FRAMES), "w") as kept:

            def keep(index: int, seconds: float, pixels: Pixels) -> None:
                Image.fromarray(pixels).save(jpeg := io.BytesIO(), "JPEG", quality=88)
                kept.writestr(f"{index}.jpg", jpeg.getvalue())
                progress(0.6 * min(1, seconds / (clip.declared_seconds or seconds + 10)))

            watched = watch(clip, self.models, on_key_frame=keep)
        result, best_views = conclude(clip, watched, self.models)

        wanted, frames = {*best_views.values()} or {result.key_frames[0]}, dict[int, Pixels]()

        def grab(index: int, frame: av.VideoFrame) -> None:
            if index in wanted:
                frames[index] = np.array(frame.to_ndarray(format="rgb24"), np.uint8)
            progress(0.6 + 0.4 * index / result.frames)

        out, size = outputs.named(stem, outputs.LABELLED_CLIP), outputs.reply_size(clip.size)
        write_labelled_clip(clip, result, out, size, encoding.SMALL, words, grab)
        write_photo(
            stills(result, best_views, frames, words), outputs.named(stem, outputs.STILLS), 80
        )
        thumbnail = squeezed(Image.fromarray(frames[min(frames)]), outputs.fitted(size, 320, 320))
        write_photo(thumbnail, outputs.named(stem, outputs.THUMBNAIL), 80)
        return result

    def _diagnose(self, photo: Photo) -> tuple[PhotoResult, Look]:
        classifier = self.models.classifier
        pixels = squeezed(photo.image, (classifier.card.side,) * 2)
        look = classifier.look(self.models.tokenise(pixels, classifier.card.backbone))
        opinion = classifier.judge(look, pixels)
        result = PhotoResult(
            **dict(opinion),
            width=photo.size[0],
            height=photo.size[1],
            model=classifier.version,
            needed=classifier.card.calibration.needed(opinion.label),
            signature=look.signature,
        )
        return result, look

    def _labelled(self, picture: Pixels, result: PhotoResult, look: Look, words: Words) -> Pixels:
        if result.verdict == "diagnosis" and result.label != HEALTHY:
            evidence = self.models.classifier.evidence(look, result.label)
            draw_evidence(picture, evidence, colour_of(result.label))
        draw_banner(picture, *headline(result, words))
        return picture


def _legible(photo: Photo) -> Pixels:
    zoom = SMALLEST_REPLY / max(photo.image.size)
    if zoom <= 1:
        return np.array(photo.image)
    return squeezed(
        photo.image, (round(photo.image.width * zoom), round(photo.image.height * zoom))
    )
