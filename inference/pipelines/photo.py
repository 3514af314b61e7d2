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
from inference.media.geometry import area
from inference.media.photos import WORKING_SIDE, Photo, legible, read_photo, squeezed, write_photo
from inference.models.classifier.quality import checked, looks_unwell
from inference.models.loaded import Models
from inference.pipelines.plant import Region, cropped, evidence_for, find_plant, whole_photo
from inference.result import PhotoResult
from inference.tokens import Pixels

NEARLY_WHOLE = 0.85
"""A plant that spans this share of the picture is not worth another pass of the large model."""


def scan_photo(models: Models, path: Path, out: Path | None = None) -> PhotoResult:
    """`out` gets the labelled photo at its full size."""
    photo = read_photo(path)
    result, region = diagnose(models, photo)
    if out:
        full = read_photo(path, None) if max(photo.size) > WORKING_SIDE else photo
        with replacing(out) as draft:
            write_photo(_labelled(models, np.array(full.image), result, region, {}), draft, 90)
    return result


def answer_photo(models: Models, path: Path, stem: Path, words: Words) -> PhotoResult:
    photo = read_photo(path)
    result, region = diagnose(models, photo)
    write_photo(np.asarray(photo.image), outputs.named(stem, outputs.CLEAN_PHOTO), 92)
    labelled = _labelled(models, legible(photo.image), result, region, words)
    write_photo(labelled, outputs.named(stem, outputs.LABELLED_PHOTO), 80)
    return result


def draw_boxes(
    models: Models, path: Path, stem: Path, labels: Collection[str], words: Words
) -> int:
    """Box the lesions of these labels on a photo, and count them."""
    photo, detector = read_photo(path), models.detector
    _, found = models.examine(squeezed(photo.image, detector.input_size(photo.size)))
    picture, marked, found = legible(photo.image), [], found.distinct(detector.card.threshold)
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


def diagnose(models: Models, photo: Photo) -> tuple[PhotoResult, Region]:
    """Most photos are settled by the first step, and cost one pass of the small backbone."""
    card, second_look, image = models.classifier.card, models.second_look, photo.image
    region, creature = whole_photo(models, image), None
    settled = region.opinion.verdict == "diagnosis"
    if not settled:
        region = find_plant(models, image, region)
    opinion, reading, calibration = region.opinion, region.activations.reading, card.calibration
    if second_look and not settled:
        large = second_look.read(image)
        creature = large.creature  # Before cropping, which would cut a creature away.
        if not creature and area(region.bounds) < NEARLY_WHOLE:
            large = second_look.read(cropped(image, region.bounds))
        together = second_look.combine(card, reading, large)
        # A diagnosis of the plant alone stands unless the second look objects.
        objects = together.likeliest != reading.likeliest or together.not_rice_logit >= 0
        if opinion.verdict != "diagnosis" or objects:
            reading, calibration = together, second_look.calibration(card)
            opinion = checked(calibration.opinion(reading, card.labels), region.pixels)
    if creature:
        opinion = opinion.model_copy(update={"verdict": "unsure", "flaw": None})
    doubted = creature or reading.not_rice_logit >= 0 or looks_unwell(opinion.label, region.pixels)
    result = PhotoResult(
        **dict(opinion),
        width=photo.size[0],
        height=photo.size[1],
        model=models.classifier.version,
        needed=1 if doubted else calibration.needed(opinion.label),
        signature=region.activations.signature,
        creature=creature,
    )
    return result, region


def _labelled(
    models: Models, picture: Pixels, result: PhotoResult, region: Region, words: Words
) -> Pixels:
    if result.verdict == "diagnosis" and result.label != HEALTHY:
        evidence = evidence_for(models, region, result.label)
        draw_evidence(picture, evidence, colour_of(result.label), region.tiles)
    draw_banner(picture, *headline(result, words))
    return picture
