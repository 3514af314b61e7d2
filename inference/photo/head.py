"""The trained part of the classifier: it weighs a photo's patch tokens and pools them."""

import torch
from torch import Tensor, nn
from torch.nn import functional

MAPS = 4


class PatchHead(nn.Module):
    """The last layer is linear in the pooled patches, so each patch's say can be read off."""

    def __init__(self, depth: int, width: int, classes: int) -> None:
        super().__init__()
        self.embed = nn.Linear(depth, width)
        self.attend = nn.Linear(width, MAPS)
        self.classify = nn.Linear(MAPS * width, classes)

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """From standardised tokens (batch, patches, depth): logits, and the attention maps."""
        patches = functional.gelu(self.embed(tokens))
        attention = self.attend(patches).softmax(1)
        pooled = functional.dropout((attention.mT @ patches).flatten(1), 0.3, self.training)
        return self.classify(pooled), attention

    def explain(self, tokens: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """One photo's pooled features, and by patch and map its attention logits and votes."""
        patches = functional.gelu(self.embed(tokens))
        weights = self.classify.weight.unflatten(1, (MAPS, -1))
        votes = torch.einsum("pw,cmw->pmc", patches, weights) + self.classify.bias / MAPS
        attention = self.attend(patches)
        return (attention.softmax(0).T @ patches).flatten(), attention, votes
