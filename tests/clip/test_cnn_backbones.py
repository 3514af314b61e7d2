import pytest
import torch

from inference.models.detector.cnn_backbones import TRUNKS
from inference.models.detector.model import build_network
from inference.models.detector.network import DetectorCard
from tests.support import toys


@pytest.mark.parametrize("name", TRUNKS)
def test_each_published_backbone_trains_end_to_end(name):
    torch.manual_seed(0)
    network = build_network(
        DetectorCard(labels=("a",), backbone=name, depth=3, side=112, threshold=0.2)
    )
    picture, boxes = toys.leaf("brown_spot", 0)
    batch = torch.tensor(picture[::2, ::2].copy())[None]
    network.train().loss(batch, [torch.tensor(boxes) / toys.SIDE], [torch.tensor([0])]).backward()
    assert network.backbone(batch)["0"].shape[-2:] == (7, 7)
    assert 0 < next(network.backbone.parameters()).grad.abs().sum() < torch.inf
