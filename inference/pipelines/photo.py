"""A photo in; a result and a labelled picture out."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from inference import outputs
from inference.files import replacing
from inference.labels import HEALTHY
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
from inference.models.classifier.network import Activations
from inference.models.loaded import Models
from inference.result import PhotoResult
from inference.tokens import Pixels

SMALLEST_REPLY = 640
"""A smaller photo is enlarged in a reply, so that its label can be read."""


def scan_photo(models: Models, path: Path, out: Path | None = None) -> PhotoResult:
    """`out` gets the labelled photo at its full size."""
    photo = read_photo(path)
    result, activations = diagnose(models, photo)
    if out:
        full = read_photo(path, None) if max(photo.size) > WORKING_SIDE else photo
        with replacing(out) as draft:
            write_photo(_labelled(models, np.array(full.image), result, activations, {}), draft, 90)
    return result


def answer_photo(models: Models, path: Path, stem: Path, words: Words) -> PhotoResult:
    photo = read_photo(path)
    result, activations = diagnose(models, photo)
    write_photo(np.asarray(photo.image), outputs.named(stem, outputs.CLEAN_PHOTO), 92)
    labelled = _labelled(models, _legible(photo), result, activations, words)
    write_photo(labelled, outputs.named(stem, outputs.LABELLED_PHOTO), 80)
    return result


def draw_boxes(
    models: Models, path: Path, stem: Path, labels: Collection[str], words: Words
) -> int:
    """Box the lesions of these labels on a photo, and count them."""
    photo, detector = read_photo(path), models.detector
    _, found = models.examine(squeezed(photo.image, detector.input_size(photo.size)))
    picture, marked, found = _legible(photo), [], found.distinct(detector.card.threshold)
    for box, scores in zip(found.boxes, found.scores, strict=True):
        label = detector.card.labels[scores.argmax()]
        if label in labels:
            left, top, right, bottom = (box * np.tile(picture.shape[1::-1], 2)).astype(int).tolist()
            draw_box(picture, (left, top, right, bottom), colour_of(label))
            marked.append(label)
    if marked:
        names = (f"{word(x, words)}: {marked.count(x)}" for x in dict.fromkeys(marked))
        draw_banner(picture, "  ".join(names), colour_of(marked[0]))
        write_photo(picture, outputs.named(stem, outputs.LABELLED_PHOTO), 80)
    return len(marked)


def diagnose(models: Models, photo: Photo) -> tuple[PhotoResult, Activations]:
    classifier = models.classifier
    pixels = squeezed(photo.image, (classifier.card.side,) * 2)
    activations = classifier.activations(models.extract_features(pixels, classifier.card.backbone))
    opinion = classifier.judge(activations, pixels)
    result = PhotoResult(
        **dict(opinion),
        width=photo.size[0],
        height=photo.size[1],
        model=classifier.version,
        needed=classifier.card.calibration.needed(opinion.label),
        signature=activations.signature,
    )
    return result, activations


def _labelled(
    models: Models, picture: Pixels, result: PhotoResult, activations: Activations, words: Words
) -> Pixels:
    if result.verdict == "diagnosis" and result.label != HEALTHY:
        evidence = models.classifier.evidence(activations, result.label)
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
