"""The public network, fine-tuned or not, whose patch tokens feed the classifier and detector."""

from typing import Any

import safetensors.torch
import timm
import torch
from timm.data.config import resolve_model_data_config
from torch import Tensor, nn
from torch.nn import functional

from inference.errors import InputError
from inference.models.hub import hub_file
from inference.tokens import TOKEN_SCALE, BackboneSpec

RANK = 32


class Backbone(nn.Module):
    """Maps uint8 pixels (batch, height, width, 3) to int8 tokens (batch, rows, columns, depth).

    Tokens are bytes so that a training set's worth fits in memory.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, spec: BackboneSpec) -> None:
        super().__init__()
        any_size: dict[str, Any] = {}
        if spec.name.startswith("vit_"):  # Our sizes are whole patches of 14, and others need pads.
            any_size = {"dynamic_img_size": True, "dynamic_img_pad": "patch14" not in spec.name}
        try:
            self.network = timm.create_model(
                spec.name,
                pretrained=True,
                pretrained_cfg_overlay=_cached_weights(spec.name),
                features_only=True,
                out_indices=spec.layers,
                **any_size,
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
        if spec.tuning:
            self._merge(safetensors.torch.load(spec.tuning))

    def forward(self, pixels: Tensor) -> Tensor:
        layers = self._layers(pixels)
        tokens = torch.cat([_scaled(layer, layers[-1].shape[-2:]) for layer in layers], dim=-1)
        return tokens.round().clamp(-127, 127).to(torch.int8)

    def last_layer(self, pixels: Tensor) -> Tensor:
        """The classifier's part of the tokens, unrounded so that gradients pass."""
        layer = self._layers(pixels)[-1].float()
        return _scaled(layer, layer.shape[-2:])

    def unfreeze(self) -> None:
        """A vision transformer gets small detours in its upper blocks. Others train whole."""
        blocks = getattr(getattr(self.network, "model", None), "blocks", None)
        if not blocks:
            self.network.requires_grad_().train()
            return
        for block in blocks[len(blocks) // 4 :]:
            for name, layer in list(block.named_modules()):
                if isinstance(layer, nn.Linear):
                    block.set_submodule(name, LoRALinear(layer))

    def tuning(self) -> bytes:
        """All that training has changed since `unfreeze`."""
        tuned = {name for name, x in self.network.named_parameters() if x.requires_grad}
        if self.network.training:  # Batch normalisation has then learnt too.
            tuned |= {name for name, _ in self.network.named_buffers()}
        state = self.network.state_dict()
        return safetensors.torch.save(
            {
                name: x.half().cpu().contiguous()
                for name, x in state.items()
                if name in tuned and x.is_floating_point()
            }
        )

    def _merge(self, changes: dict[str, Tensor]) -> None:
        state = self.network.state_dict()
        for name, change in changes.items():
            layer, _, part = name.rpartition(".")
            if name in state:
                state[name].copy_(change)
            elif part == "up":
                state[f"{layer}.weight"] += (changes[f"{layer}.down"].float() @ change.float()).T

    def _layers(self, pixels: Tensor) -> list[Tensor]:
        return list(self.network(((pixels - self.mean) / self.std).permute(0, 3, 1, 2)))


class LoRALinear(nn.Module):
    """A frozen layer and a low-rank change to it (LoRA, Hu et al. 2021), which is small to ship."""

    def __init__(self, frozen: nn.Linear) -> None:
        super().__init__()
        self.frozen, reach = frozen, frozen.in_features**-0.5
        self.down = nn.Parameter(torch.empty(frozen.in_features, RANK).uniform_(-reach, reach))
        self.up = nn.Parameter(torch.zeros(RANK, frozen.out_features))

    def forward(self, tokens: Tensor) -> Tensor:
        rows = tokens.flatten(0, -2)
        out: Tensor = self.frozen(rows)
        return out.addmm_(rows @ self.down, self.up.to(out.dtype)).view(*tokens.shape[:-1], -1)


def _cached_weights(name: str) -> dict[str, Any]:
    """Left to itself, timm asks the hub about the file at every start."""
    config = timm.models.get_pretrained_cfg(name)
    if config is None or not config.hf_hub_id:
        return {}
    return {"file": str(hub_file(config.hf_hub_id)), "custom_load": False}


def _scaled(layer: Tensor, grid: torch.Size) -> Tensor:
    if layer.shape[-2:] != grid:  # Convolutional networks shrink from layer to layer.
        layer = functional.interpolate(layer, grid, mode="bilinear")
    return functional.layer_norm(layer.permute(0, 2, 3, 1), layer.shape[1:2]) * TOKEN_SCALE
