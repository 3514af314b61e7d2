"""Fills a network's memory of its training photos, by which it tells how familiar a photo is."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from inference.models.classifier.network import PhotoNetwork
from inference.tokens import Tokens


def fill_memory(network: PhotoNetwork, photos: Iterable[Tokens]) -> Tensor:
    """Fits the descriptors' projections and stores each photo's. Returns the photos' logits."""
    pooled = (network.pool(tokens)[:3] for tokens in photos)
    means, features, logits = map(torch.stack, zip(*pooled, strict=True))
    _fit_principal_axes(network.scene, means)
    _fit_principal_axes(network.symptom, features)
    network.memory = network.describe(means, features)
    return logits


@torch.no_grad()
def _fit_principal_axes(layer: nn.Linear, rows: Tensor) -> None:
    variances, axes = (x[..., -layer.out_features :] for x in torch.linalg.eigh(rows.T.cov()))
    # Half whitened. Unwhitened, the background would decide similarity; fully whitened, noise.
    scales = (variances + 1e-3 * variances.max()) ** -0.25
    layer.weight.zero_()[: len(variances)] = (axes * scales).T
    layer.bias.copy_(-layer.weight @ rows.mean(0))
