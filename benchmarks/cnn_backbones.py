"""Shows that each of the detector's backbones can fit a few photos, and gives its size and speed.

python -m benchmarks.cnn_backbones DATA [BACKBONE...] [--from-scratch] [--steps N]
"""

import argparse
import statistics
import tempfile
import timeit
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from inference.data.dataset import Sample, read_dataset
from inference.models.backbone import Backbone
from inference.models.detector.cnn_backbones import CNN_WEIGHTS
from inference.models.runtime import load_extractor
from inference.research.published_detector import END_TO_END, train_cnn_detector
from inference.tokens import DINOV2_SMALL
from inference.training.detector.box_metrics import average_precision
from inference.training.detector.pseudo_labels import detections
from inference.training.detector.recipe import DetectorRecipe
from inference.training.detector.trainer import train_on_views
from inference.training.views import View

LABELS = ("leaf_blast", "neck_blast", "sheath_blight", "stem_borer")
SIDE, FRAME = 112, (308, 532)
CPU = torch.device("cpu")


def measure(name: str, pretrained: bool, photos: list[Sample], steps: int, cache: Path) -> None:
    views = list(map(View, photos))
    recipe = END_TO_END if name in CNN_WEIGHTS else DetectorRecipe()
    recipe = replace(recipe, steps=steps, batch=2, side=SIDE)
    if name in CNN_WEIGHTS:
        detector, weights = train_cnn_detector(views, name, pretrained, recipe, CPU, cache), []
    else:
        detector = train_on_views(views, DINOV2_SMALL, recipe, CPU, cache)
        weights = list(Backbone(DINOV2_SMALL).parameters())
    weights += detector.network.parameters()
    found = detections(detector, photos, CPU, cache)
    fitted = average_precision(photos, found, detector.card.labels)["ap50"]

    frame = np.random.default_rng(0).integers(255, size=(*FRAME, 3), dtype=np.uint8)
    extract = load_extractor(detector.card.backbone, CPU)
    times = timeit.repeat(lambda: detector.detect(extract(frame)), number=1)
    size = sum(x.numel() for x in weights) / 10**6
    print(
        f"| `{name}` | {fitted:.2f} | {size:.0f} M | {statistics.median(times):.2f} s |", flush=True
    )


def main(dataset: Path, names: list[str], pretrained: bool, steps: int) -> None:
    simple = [x for x in read_dataset(dataset) if x.split == "train" and len(x.boxes) == 1]
    photos = [next(x for x in simple if x.boxes[0].label == label) for label in LABELS]
    print("| backbone | AP50 on its 4 photos | weights | a frame |\n| --- | --- | --- | --- |")
    for name in names:
        with tempfile.TemporaryDirectory() as cache:
            measure(name, pretrained, photos, steps, Path(cache))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("dataset", type=Path)
    parser.add_argument("names", nargs="*", default=["dinov2", *CNN_WEIGHTS])
    parser.add_argument("--from-scratch", dest="pretrained", action="store_false")
    parser.add_argument("--steps", type=int, default=200)
    main(**vars(parser.parse_args()))
