"""Trains the shipped plant finder: `python -m inference.training.plant_finder DATA`."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch.nn import functional
from tqdm import tqdm

from inference.data.dataset import Sample, one_a_scene, read_dataset
from inference.labels import NOT_RICE
from inference.media.photos import read_photo, squeezed
from inference.models.classifier.model import Classifier, PhotoCard
from inference.models.classifier.quality import plant_mask
from inference.models.devices import pick_device
from inference.models.model_file import save_tensors
from inference.models.plant_finder import PLANT_FINDER, FinderCard, PlantFinder
from inference.models.registry import SHIPPED
from inference.models.runtime import FeatureExtractor, cache_name, load_extractor
from inference.tokens import TOKEN_SCALE, Pixels
from inference.training.augmentation.clutter import cluttered

PICTURES = 450
STEPS = 1200
BATCH = 512
Mask = NDArray[np.uint8]


def train_plant_finder(
    samples: Sequence[Sample], card: PhotoCard, extract: FeatureExtractor, out: Path
) -> None:
    patches, targets = [], []
    for pixels, shows in tqdm(_pictures(samples), "Reading pictures", PICTURES, disable=None):
        tokens = extract(squeezed(Image.fromarray(pixels), (card.side,) * 2))
        share = cv2.resize(shows.astype("f4"), tokens.shape[1::-1], interpolation=cv2.INTER_AREA)
        patches.append(tokens.reshape(-1, tokens.shape[-1]))
        # Even a thin pen stroke spoils its patch.
        targets.append((share.ravel() > 0.93).astype("f4"))
    inputs, wanted = (torch.from_numpy(np.concatenate(x)) for x in (patches, targets))
    torch.manual_seed(0)
    finder = PlantFinder(inputs.shape[1])
    optimiser = torch.optim.AdamW(finder.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=STEPS)
    for rows in torch.randint(len(inputs), (STEPS, BATCH)):
        optimiser.zero_grad()
        logits = finder(inputs[rows] / TOKEN_SCALE)[:, 0]
        functional.binary_cross_entropy_with_logits(logits, wanted[rows]).backward()
        optimiser.step()
        schedule.step()
    made_for = FinderCard(backbone=cache_name(card.backbone), depth=inputs.shape[1])
    save_tensors(out, made_for, finder.state_dict())


def _pictures(samples: Sequence[Sample]) -> Iterator[tuple[Pixels, Mask]]:
    scenes = one_a_scene(x for x in samples if x.split == "train")
    rice = [x for x in scenes if x.label != NOT_RICE]
    others = [x for x in scenes if x.label == NOT_RICE]
    rng = np.random.default_rng(0)

    def drawn(among: Sequence[Sample]) -> Pixels:
        return np.asarray(read_photo(among[int(rng.integers(len(among)))].path, 560).image)

    # Other plants are no clutter: the classifier has to see them to refuse them.
    backgrounds = [x for x in (drawn(others) for _ in range(200)) if plant_mask(x).mean() < 0.2]
    for number in range(PICTURES):
        yield cluttered([drawn(rice), drawn(rice)], backgrounds[number % len(backgrounds)], rng)


if __name__ == "__main__":
    device = pick_device("auto")
    shipped = Classifier.load(SHIPPED / "photo.safetensors", device).card
    extractor = load_extractor(shipped.backbone, device)
    train_plant_finder(read_dataset(Path(sys.argv[1])), shipped, extractor, PLANT_FINDER)
