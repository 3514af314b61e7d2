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
from inference.evaluation.box_metrics import average_precision
from inference.models.backbone import Backbone
from inference.models.detector.cnn_backbones import TRUNKS
from inference.models.detector.model import Detector, build_network
from inference.models.detector.network import DetectorCard
from inference.models.runtime import load_tokeniser
from inference.tokens import DINOV2_SMALL, BackboneSpec
from inference.training.detector.trainer import ClipRecipe, detections, fit, picture_of, prepared
from inference.training.views import View

LABELS = ("leaf_blast", "neck_blast", "sheath_blight", "stem_borer")
SIDE, FRAME = 112, (308, 532)
CPU = torch.device("cpu")


def measure(name: str, pretrained: bool, photos: list[Sample], steps: int, cache: Path) -> None:
    backbone: BackboneSpec | str = DINOV2_SMALL if name == "dinov2" else name
    examples = prepared(list(map(View, photos)), backbone, SIDE, CPU, cache)
    recipe = replace(ClipRecipe.of(backbone), steps=steps, batch=2)
    depth = picture_of(examples[0], SIDE).shape[-1]
    card = DetectorCard(labels=LABELS, backbone=backbone, depth=depth, side=SIDE, threshold=0.2)
    torch.manual_seed(0)
    network = build_network(card, pretrained)
    fit(network, card, examples, np.ones(len(photos)), recipe, cache)
    detector = Detector(card, network)
    fitted = average_precision(photos, detections(detector, photos, CPU, cache), LABELS)["ap50"]

    frame = np.random.default_rng(0).integers(255, size=(*FRAME, 3), dtype=np.uint8)
    weights, tokenise = list(network.parameters()), None
    if isinstance(backbone, BackboneSpec):
        weights += Backbone(backbone).parameters()
        tokenise = load_tokeniser(backbone, CPU)
    times = timeit.repeat(lambda: detector.detect(tokenise(frame) if tokenise else frame), number=1)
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
    parser.add_argument("names", nargs="*", default=["dinov2", *TRUNKS])
    parser.add_argument("--from-scratch", dest="pretrained", action="store_false")
    parser.add_argument("--steps", type=int, default=200)
    main(**vars(parser.parse_args()))
