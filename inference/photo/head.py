"""The trained parts of the classifier. The two kinds err differently, so a model has both."""

from abc import ABC, abstractmethod

from torch import Tensor, nn
from torch.nn import functional


class Head(nn.Module, ABC):
    """`patches` is (..., patches, width). A `mask` (..., patches) is added before pooling."""

    classify: nn.Linear

    def __init__(self, depth: int, width: int) -> None:
        super().__init__()
        self.embed = nn.Linear(depth, width)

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
        super().__init__(depth, width)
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
        super().__init__(depth, width)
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


def make_head(member: int, depth: int, width: int, classes: int) -> Head:
    return (SpottingHead, PoolingHead)[member % 2](depth, width, classes)
