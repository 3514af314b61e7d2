"""The CNN backbones of Li et al. 2020. A detector that has one holds its weights too."""

import timm
import torch
from torch import Tensor, nn

CNN_WEIGHTS = {
    "dcnn": None,
    "vgg16": "vgg16.tv_in1k",
    "resnet50": "resnet50.a1_in1k",
    "resnet101": "resnet101.a1_in1k",
}
"""The ImageNet weights that each can start from."""


class CnnBackbone(nn.Module):
    """Maps RAW_PIXELS tokens (batch, height, width, 3) to one feature map of stride 16."""

    anchor_sizes = ((20, 40, 80, 160, 280),)
    pooled_side = 7
    head_width = 1024

    def __init__(self, name: str, pretrained: bool = False) -> None:
        super().__init__()
        self._pretrained = pretrained
        self.layers: nn.Module
        if weights := CNN_WEIGHTS[name]:
            stage = 4 if name == "vgg16" else 3
            network = timm.create_model(
                weights, pretrained, features_only=True, out_indices=[stage]
            )
            self.layers, self.out_channels = network, network.feature_info.channels()[0]  # type: ignore[union-attr,operator]
        else:
            self.layers, self.out_channels = _dcnn(), 512

    def forward(self, tokens: Tensor) -> dict[str, Tensor]:
        pixels = tokens.view(torch.uint8)
        features = self.layers((pixels.permute(0, 3, 1, 2) - 115.0) / 58)
        return {"0": features if torch.is_tensor(features) else features[0]}

    def extent(self, tokens: Tensor) -> tuple[int, int]:
        return tokens.shape[1], tokens.shape[2]

    def train(self, mode: bool = True) -> "CnnBackbone":
        super().train(mode)
        if self._pretrained:  # Batches this small would spoil its normalisation statistics.
            self.layers.eval()
        return self


def _dcnn() -> nn.Sequential:
    layers, depth = nn.Sequential(), 3
    for width in (64, 128, 256, 512):
        for _ in range(3):
            convolution = nn.Conv2d(depth, width, 3, padding=1)
            nn.init.kaiming_normal_(convolution.weight)
            layers.extend([convolution, nn.ReLU()])
            depth = width
        # torch divides alpha by the window's size, and the paper's formula does not.
        layers.extend([nn.LocalResponseNorm(5, alpha=5 * 0.0005, beta=0.75, k=2), nn.MaxPool2d(2)])
    return layers
