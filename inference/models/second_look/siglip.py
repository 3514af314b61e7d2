"""The vision tower of SigLIP2-B (Tschannen et al. 2025), as a timm vision transformer."""

from typing import Any

import timm
import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

from inference.models.hub import hub_file
from inference.tokens import TOKEN_SCALE

_BLOCKS = 12
_TIMM_NAMES = {
    "embeddings.patch_embedding": "patch_embed.proj",
    "encoder.layers": "blocks",
    "layer_norm": "norm",
    "self_attn.out_proj": "attn.proj",
    "post_layernorm": "norm",
    "head.probe": "attn_pool.latent",
    "head.attention.out_proj": "attn_pool.proj",
    "head.layernorm": "attn_pool.norm",
    "head.mlp": "attn_pool.mlp",
}


class VisionTower(nn.Module):
    """Maps uint8 pixels (batch, 224, 224, 3) to int8 patch tokens and an embedding."""

    def __init__(self, repository: str, layers: tuple[int, ...]) -> None:
        super().__init__()
        with torch.device("meta"):
            network = timm.create_model("vit_base_patch16_siglip_224", act_layer="gelu_tanh")
        network.load_state_dict(_weights(repository), assign=True)
        self.network: Any = network
        self._layers = layers
        self.requires_grad_(False).eval()

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        last, layers = self.network.forward_intermediates(
            (pixels / 127.5 - 1).permute(0, 3, 1, 2), indices=self._layers, output_fmt="NLC"
        )
        tokens = torch.cat([functional.layer_norm(x, x.shape[-1:]) for x in layers], -1)
        rounded = (tokens * TOKEN_SCALE).round().clamp(-127, 127).to(torch.int8)
        return rounded, self.network.forward_head(last).float()


def _weights(repository: str) -> dict[str, Tensor]:
    """The published file has the text tower too, and names its tensors for transformers."""
    with safe_open(hub_file(repository), "pt") as file:
        names = [x for x in file.keys() if x.startswith("vision_model.")]  # noqa: SIM118
        given = {x.removeprefix("vision_model."): file.get_tensor(x) for x in names}
    weights = {"pos_embed": given.pop("embeddings.position_embedding.weight")[None]}
    for part in ("weight", "bias"):
        query, *key_and_value = given.pop(f"head.attention.in_proj_{part}").chunk(3)
        weights[f"attn_pool.q.{part}"] = query
        weights[f"attn_pool.kv.{part}"] = torch.cat(key_and_value)
        for block in range(_BLOCKS):
            weights[f"blocks.{block}.attn.qkv.{part}"] = torch.cat(
                [given.pop(f"encoder.layers.{block}.self_attn.{x}_proj.{part}") for x in "qkv"]
            )
    for name, tensor in given.items():
        for theirs, ours in _TIMM_NAMES.items():
            name = name.replace(theirs, ours)
        weights[name] = tensor
    return weights
