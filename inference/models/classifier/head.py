"""The heads of the classifier. Spotting and pooling err differently, so a model has both."""

from abc import ABC, abstractmethod

from torch import Tensor, nn
from torch.nn import functional


class Head(nn.Module, ABC):
    """`patches` is (..., patches, width). A `mask` (..., patches) is added before pooling."""

    embed: nn.Module
    classify: nn.Linear
    width: int
    layer = -1
    """Which of the backbone's layers it reads, counted from the last."""

    def forward(self, tokens: Tensor) -> Tensor:
        return self.logits(self.patches(tokens))

    def patches(self, tokens: Tensor) -> Tensor:
        return functional.gelu(self.embed(tokens))

    @abstractmethod
    def logits(self, patches: Tensor, mask: Tensor | None = None) -> Tensor: ...

    @abstractmethod
    def summary(self, patches: Tensor) -> Tensor:
        """One photo's patches pooled into `width` numbers."""


class SpottingHead(Head):
    """Scores each patch alone and takes a soft maximum. It travels better to new fields."""

    HARDNESS = 0.6

    def __init__(self, depth: int, width: int, classes: int) -> None:
        super().__init__()
        self.embed, self.width = nn.Linear(depth, width), width
        self.classify = nn.Linear(width, classes)

    def logits(self, patches: Tensor, mask: Tensor | None = None) -> Tensor:
        if self.training:
            patches = functional.dropout1d(patches.mT, 0.2).mT
        scores: Tensor = self.HARDNESS * self.classify(patches)
        return (scores if mask is None else scores + mask[..., None]).logsumexp(-2) / self.HARDNESS

    def summary(self, patches: Tensor) -> Tensor:
        scores: Tensor = self.classify(patches)
        return scores.logsumexp(-1).softmax(0) @ patches


class PoolingHead(Head):
    """Pools the patches by attention and scores the whole. It is better on familiar ground."""

    MAPS = 4

    def __init__(self, depth: int, width: int, classes: int) -> None:
        super().__init__()
        self.embed, self.width = nn.Linear(depth, width), width
        self.attend = nn.Linear(width, self.MAPS)
        self.classify = nn.Linear(self.MAPS * width, classes)

    def logits(self, patches: Tensor, mask: Tensor | None = None) -> Tensor:
        pooled = self._pooled(patches, mask).flatten(-2)
        logits: Tensor = self.classify(functional.dropout(pooled, 0.3, self.training))
        return logits

    def summary(self, patches: Tensor) -> Tensor:
        return self._pooled(patches, None).mean(0)

    def _pooled(self, patches: Tensor, mask: Tensor | None) -> Tensor:
        attention: Tensor = self.attend(patches)
        return (attention if mask is None else attention + mask[..., None]).softmax(-2).mT @ patches


class AveragingHead(Head):
    """The published classifier's: one linear layer on the mean token."""

    def __init__(self, depth: int, classes: int) -> None:
        super().__init__()
        self.width = depth
        self.classify = nn.Linear(depth, classes)

    def patches(self, tokens: Tensor) -> Tensor:
        return tokens

    def logits(self, patches: Tensor, mask: Tensor | None = None) -> Tensor:
        pooled = patches.mean(-2) if mask is None else mask.softmax(-1) @ patches
        logits: Tensor = self.classify(pooled)
        return logits

    def summary(self, patches: Tensor) -> Tensor:
        return patches.mean(0)


def make_heads(averaging: bool, members: int, depth: int, width: int, classes: int) -> list[Head]:
    """Spotting and pooling heads by turns, or the one averaging head."""
    if averaging:
        return [AveragingHead(depth, classes)]
    return [(SpottingHead, PoolingHead)[x % 2](depth, width, classes) for x in range(members)]
