"""Everything in a photo model's file: an ensemble of heads, and a memory of the training set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from inference.photo.head import PatchHead
from inference.tokens import Tokens

SIGNATURE_LENGTH = 128
NEIGHBOURS = 5


@dataclass(frozen=True)
class Reading:
    """What the network makes of a picture, before any calibration."""

    logits: NDArray[np.float32]
    """One for each rice label."""
    not_rice_logit: float
    familiarity: float
    """Likeness to the nearest rice photos that it trained on."""
    label_familiarity: float
    """The same among photos of the likeliest label."""
    not_rice_familiarity: float


@dataclass(frozen=True)
class Look:
    reading: Reading
    signature: tuple[int, ...]
    attention: Tensor
    """Logits, by member, row, column and map."""
    votes: Tensor
    """By member, row, column, map and class."""

    def evidence(self, label: int) -> NDArray[np.float32]:
        """How much each patch spoke for this label rather than the others."""
        attention = self.attention.flatten(1, 2).softmax(1).view_as(self.attention)
        said = (attention[..., None] * self.votes).sum(3).mean(0)[..., :-1]
        return (said[..., label] - said.mean(-1)).numpy()

    def logits_around(self, boxes: NDArray[np.float32]) -> NDArray[np.float32]:
        """The rice logits if the photo held only each box, given in shares, and a margin."""
        rows, columns = self.attention.shape[1:3]
        left, top, right, bottom = torch.tensor(boxes).T[..., None, None]
        x, y = (torch.arange(columns) + 0.5) / columns, (torch.arange(rows)[:, None] + 0.5) / rows
        across, down = 2.5 / columns, 2.5 / rows
        near = (x > left - across) & (x < right + across) & (y > top - down) & (y < bottom + down)
        masked = self.attention.flatten(1, 2) - 1e4 * ~near.flatten(1)[:, None, :, None]
        logits = torch.einsum("bepm,epmc->bec", masked.softmax(2), self.votes.flatten(1, 2))
        return logits.mean(1)[:, :-1].numpy()


class PhotoNetwork(nn.Module):
    """Its classes are the rice labels, then not rice."""

    centre: Tensor
    spread: Tensor
    projection: Tensor
    memory: Tensor
    memory_classes: Tensor

    def __init__(self, heads: Sequence[PatchHead], depth: int, remembered: int) -> None:
        super().__init__()
        self.heads = nn.ModuleList(heads)
        self.register_buffer("centre", torch.zeros(depth))
        self.register_buffer("spread", torch.ones(depth))
        self.register_buffer("projection", torch.zeros(depth, SIGNATURE_LENGTH))
        self.register_buffer("memory", torch.zeros(remembered, SIGNATURE_LENGTH, dtype=torch.int8))
        self.register_buffer("memory_classes", torch.zeros(remembered, dtype=torch.int16))

    def standardised(self, tokens: Tensor) -> Tensor:
        return tokens.to(self.centre).sub_(self.centre).div_(self.spread)

    def signatures(self, mean_tokens: Tensor) -> Tensor:
        direction = mean_tokens @ self.projection
        return (
            (127 * direction / direction.abs().amax(-1, True).clamp(min=1e-6))
            .round()
            .to(torch.int8)
        )

    @torch.no_grad()
    def look(self, grid: Tokens) -> Look:
        tokens = self.standardised(torch.tensor(grid).flatten(0, 1))
        said = [head.votes(tokens) for head in self.heads]  # type: ignore[operator]
        attention, votes = (torch.stack(part).cpu() for part in zip(*said, strict=True))
        logits = (attention.softmax(1)[..., None] * votes).sum((1, 2)).mean(0)
        signature = self.signatures(tokens.mean(0))
        likeness = functional.cosine_similarity(self.memory.float(), signature.float(), -1)
        not_rice = self.memory_classes == len(logits) - 1
        reading = Reading(
            logits[:-1].numpy(),
            float(logits[-1] - logits[:-1].logsumexp(0)),
            _nearest(likeness[~not_rice]),
            _nearest(likeness[self.memory_classes == int(logits[:-1].argmax())]),
            _nearest(likeness[not_rice]),
        )
        by_cell = (part.unflatten(1, grid.shape[:2]) for part in (attention, votes))
        return Look(reading, tuple(signature.tolist()), *by_cell)


def _nearest(likeness: Tensor) -> float:
    return float(likeness.topk(min(NEIGHBOURS, len(likeness))).values.mean().nan_to_num())
