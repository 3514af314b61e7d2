import json

import numpy as np
import pytest
import safetensors.torch
import torch

from inference.data.dataset import read_dataset
from inference.models.detector.cnn_backbones import CNN_WEIGHTS, CnnBackbone
from inference.models.detector.network import LesionNetwork
from inference.models.loaded import Models
from inference.models.registry import ModelPaths
from inference.research.published_detector import PublishedSchedule, train_cnn_detector
from inference.training.detector.trainer import save_detector
from inference.training.views import View
from tests.support import toys


@pytest.mark.parametrize("name", CNN_WEIGHTS)
def test_each_published_backbone_trains_end_to_end(name):
    torch.manual_seed(0)
    network = LesionNetwork(CnnBackbone(name), 1)
    picture, boxes = toys.leaf("brown_spot", 0)
    batch = torch.tensor(picture[::2, ::2].copy().view(np.int8))[None]
    network.train().loss(batch, [torch.tensor(boxes) / toys.SIDE], [torch.tensor([0])]).backward()
    assert network.backbone(batch)["0"].shape[-2:] == (7, 7)
    assert 0 < next(network.backbone.parameters()).grad.abs().sum() < torch.inf


def test_the_published_schedule_falls_tenfold_after_each_third():
    rates = map(PublishedSchedule().learning_rate_at, (0, 19_999, 20_000, 40_000))
    assert list(rates) == pytest.approx([2e-3, 2e-3, 2e-4, 2e-5])


def test_a_cnn_detector_scans_from_todays_file_and_from_that_of_version_0_3(
    toy_data, toy_dataset, tmp_path
):
    view = View(next(sample for sample in read_dataset(toy_dataset) if sample.boxes))
    recipe, new, old = PublishedSchedule(steps=1, side=56), tmp_path / "new", tmp_path / "old"
    trained = train_cnn_detector([view], "dcnn", False, recipe, torch.device("cpu"), tmp_path)
    save_detector(new, trained)
    card = {"labels": ["brown_spot"], "backbone": "dcnn", "learnt_from": [], "kind": "clip"}
    card |= {"depth": 3, "side": 56, "threshold": 0.28}
    safetensors.torch.save_file(safetensors.torch.load_file(new), old, {"card": json.dumps(card)})

    pixels = view.render(112).pixels
    expected = trained.detect(pixels.view(np.int8)).boxes
    for path in (new, old):
        models = Models(ModelPaths(toy_data / "models/photo.safetensors", path), "cpu")
        assert models.detector.card == trained.card
        assert models.examine(pixels)[1].boxes[0] == pytest.approx(expected[0], abs=0.02)
