"""Trains the shipped second look: `python -m inference.training.second_look DATA`."""

import sys
from pathlib import Path

from tqdm import tqdm

from inference.data.dataset import read_dataset
from inference.media.photos import read_photo, squeezed
from inference.models.devices import pick_device
from inference.models.registry import SHIPPED
from inference.models.runtime import load_runner
from inference.models.second_look.model import SECOND_LOOK, SIDE, VISION_TOWER
from inference.training.local.base import Base
from inference.training.second_look.prompts import read_prompts
from inference.training.second_look.trainer import SecondLookTraining, scenes_of

if __name__ == "__main__":
    samples, base = read_dataset(Path(sys.argv[1])), Base.load(SHIPPED / "photo.safetensors")
    prompts = read_prompts(base.classifier.card.labels)
    run = load_runner(VISION_TOWER, pick_device("auto"))
    outputs = {
        sample: run(squeezed(read_photo(sample.path).image, (SIDE, SIDE)))
        for sample in tqdm(scenes_of(samples), "Reading photos")
    }
    SecondLookTraining(samples, outputs, base, prompts).save(SECOND_LOOK)
