"""Shows that each of the detector's backbones can fit a few photos, and gives its size and speed.

python -m benchmarks.trunks DATA [STEPS]
"""

import statistics
import sys
import tempfile
import timeit
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from inference.backbone import Backbone
from inference.clip.detector import Detector, build_network
from inference.clip.network import DetectorCard
from inference.clip.trunks import TRUNKS
from inference.evaluation.box_metrics import average_precision, detections
from inference.runtime import load_tokeniser
from inference.tokens import DINOV2_SMALL, BackboneSpec
from inference.training.clip_trainer import ClipRecipe, fit, picture_of, prepared
from inference.training.dataset import Sample, read_dataset
from inference.training.views import View

LABELS = ("leaf_blast", "neck_blast", "sheath_blight", "stem_borer")
SIDE, FRAME = 112, (308, 532)
CPU = torch.device("cpu")


def measure(backbone: BackboneSpec | str, photos: list[Sample], steps: int, cache: Path) -> None:
    examples = prepared(list(map(View, photos)), backbone, SIDE, CPU, cache)
    depth = picture_of(examples[0], SIDE).shape[-1]
    card = DetectorCard(labels=LABELS, backbone=backbone, depth=depth, side=SIDE, threshold=0.2)
    torch.manual_seed(0)
    network = build_network(card, pretrained=True)
    recipe = replace(ClipRecipe.of(backbone), steps=steps, batch=2)
    fit(network, card, examples, np.ones(len(photos)), recipe, cache)
    detector = Detector(card, network)
    fitted = average_precision(photos, detections(detector, photos, CPU, cache), LABELS)["ap50"]

    frame = np.random.default_rng(0).integers(255, size=(*FRAME, 3), dtype=np.uint8)
    weights, tokenise = list(network.parameters()), None
    if isinstance(backbone, BackboneSpec):
        weights += Backbone(backbone).parameters()
        tokenise = load_tokeniser(backbone, CPU)
    times = timeit.repeat(lambda: detector.detect(tokenise(frame) if tokenise else frame), number=1)
    name = backbone if isinstance(backbone, str) else "dinov2"
    size = sum(x.numel() for x in weights) / 10**6
    print(
        f"| `{name}` | {fitted:.2f} | {size:.0f} M | {statistics.median(times):.2f} s |", flush=True
    )


def main(dataset: Path, steps: int) -> None:
    simple = [x for x in read_dataset(dataset) if x.split == "train" and len(x.boxes) == 1]
    photos = [next(x for x in simple if x.boxes[0].label == label) for label in LABELS]
    print("| backbone | AP50 on its 4 photos | weights | a frame |\n| --- | --- | --- | --- |")
    backbones: list[BackboneSpec | str] = [DINOV2_SMALL, *TRUNKS]
    for backbone in backbones:
        with tempfile.TemporaryDirectory() as cache:
            measure(backbone, photos, steps, Path(cache))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 200)
