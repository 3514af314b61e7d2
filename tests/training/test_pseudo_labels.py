from dataclasses import replace

import numpy as np
import torch

from inference.data.dataset import read_dataset
from inference.media.geometry import iou
from inference.models.detector.model import Detector
from inference.training.detector.pseudo_labels import pseudo_labelled


def test_unboxed_photos_get_the_detectors_boxes_under_their_own_label(toy_data, toy_dataset):
    cpu = torch.device("cpu")
    detector = Detector.load(toy_data / "models/clip.safetensors", cpu)
    val = [x for x in read_dataset(toy_dataset) if x.split == "val"]
    spotted = {x.name: x for x in val if x.label == "brown_spot"}
    clean = [x for x in val if x.label == "healthy"]
    unboxed = [replace(x, label="sheath_blight", boxes=()) for x in (*spotted.values(), *clean)]
    guessed = {view.sample for view in pseudo_labelled(detector, unboxed, cpu)}
    assert {sample.name for sample in guessed} == spotted.keys()
    for sample in guessed:
        (box,), (true,) = sample.boxes, spotted[sample.name].boxes
        assert box.label == "sheath_blight"
        assert iou(np.array(box.corners), np.array(true.corners)) > 0.5
