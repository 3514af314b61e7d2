"""Runs the backbones over local cases once, so that any model on their heads can answer them."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from joblib import cpu_count
from numpy.typing import NDArray
from torch import Tensor
from tqdm import tqdm

from inference.errors import MediaError
from inference.labels import NOT_RICE
from inference.media.photos import read_photo, squeezed
from inference.models.classifier.model import Classifier
from inference.models.classifier.network import Reading
from inference.models.runtime import load_extractor
from inference.models.second_look.model import SecondLook
from inference.models.second_look.reading import LargeReading


@dataclass(frozen=True)
class PhotoFeatures:
    base_logits: Tensor
    descriptor: Tensor
    large: LargeReading | None = None


def features_of(
    classifier: Classifier,
    second_look: SecondLook | None,
    paths: Sequence[Path],
    device: torch.device,
) -> list[PhotoFeatures | None]:
    """None for a photo that has been erased meanwhile."""
    card = classifier.card
    extract = load_extractor(card.backbone, device, threads=1)

    def read(path: Path) -> PhotoFeatures | None:
        try:
            image = read_photo(path).image
        except MediaError:
            return None
        small = classifier.activations(extract(squeezed(image, (card.side, card.side))))
        large = second_look.read(image) if second_look else None
        return PhotoFeatures(small.base_logits, small.descriptor, large)

    with ThreadPoolExecutor(cpu_count()) as pool:
        return list(tqdm(pool.map(read, paths), "Reading cases", len(paths), disable=None))


def small_readings(classifier: Classifier, photos: Sequence[PhotoFeatures]) -> list[Reading]:
    logits = torch.stack([photo.base_logits for photo in photos])
    return classifier.network.read(logits, torch.stack([photo.descriptor for photo in photos]))


def final_readings(
    classifier: Classifier,
    second_look: SecondLook | None,
    photos: Sequence[PhotoFeatures],
    readings: Sequence[Reading] | None = None,
) -> list[Reading]:
    """As in a scan: the small model's `readings`, with a second look where they are not sure."""
    card = classifier.card

    def final(photo: PhotoFeatures, small: Reading) -> Reading:
        sure = card.calibration.opinion(small, card.labels).verdict == "diagnosis"
        if sure or not (second_look and photo.large):
            return small
        return second_look.combine(card, small, photo.large)

    return list(map(final, photos, readings or small_readings(classifier, photos)))


def labels_of(readings: Sequence[Reading], labels: Sequence[str]) -> NDArray[np.str_]:
    return np.array([NOT_RICE if x.not_rice_logit > 0 else labels[x.likeliest] for x in readings])


def labels_given(
    classifier: Classifier, paths: Sequence[Path], device: torch.device, large_models: bool = False
) -> NDArray[np.str_]:
    second_look = SecondLook.load(classifier.card, device, threads=1) if large_models else None

    def label(photo: PhotoFeatures) -> str:
        readings = final_readings(classifier, second_look, [photo])
        return str(labels_of(readings, classifier.card.labels)[0])

    photos = features_of(classifier, second_look, paths, device)
    return np.array([label(photo) if photo else "" for photo in photos])
