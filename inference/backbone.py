"""The frozen, public network whose patch tokens feed both the classifier and the detector."""

from typing import Any

import timm
import torch
from timm.data.config import resolve_model_data_config
from torch import Tensor, nn
from torch.nn import functional

from inference.errors import InputError
from inference.tokens import TOKEN_SCALE, BackboneSpec


class Backbone(nn.Module):
    """Maps uint8 pixels (batch, height, width, 3) to int8 tokens (batch, rows, columns, depth).

    Tokens are bytes so that a training set's worth fits in memory.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, spec: BackboneSpec) -> None:
        super().__init__()
        any_size: dict[str, Any] = (
            {"dynamic_img_size": True} if spec.name.startswith("vit_") else {}
        )
        try:
            self.network = timm.create_model(
                spec.name, pretrained=True, features_only=True, out_indices=spec.layers, **any_size
            )
        except (OSError, RuntimeError) as error:
            raise InputError(
                f"Cannot load the backbone {spec.name}, which comes from huggingface.co "
                f"on first use: {error}"
            ) from error
        config = resolve_model_data_config(self.network)
        self.register_buffer("mean", 255 * torch.tensor(config["mean"]))
        self.register_buffer("std", 255 * torch.tensor(config["std"]))
        self.requires_grad_(False).eval()

    def forward(self, pixels: Tensor) -> Tensor:
        layers = self.network(((pixels - self.mean) / self.std).permute(0, 3, 1, 2))
        grid = layers[-1].shape[-2:]
        tokens = torch.cat([_normalised(layer, grid) for layer in layers], dim=-1)
        return (tokens * TOKEN_SCALE).round().clamp(-127, 127).to(torch.int8)


def _normalised(layer: Tensor, grid: torch.Size) -> Tensor:
    if layer.shape[-2:] != grid:  # Convolutional networks shrink from layer to layer.
        layer = functional.interpolate(layer, grid, mode="bilinear")
    return functional.layer_norm(layer.permute(0, 2, 3, 1), layer.shape[1:2])
