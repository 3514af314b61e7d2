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
"""A descriptor is a signature of the whole scene, then as many numbers for what the heads saw."""
LOCAL_REACH = 0.35
"""How quickly a local case's say fades as a photo looks less like it."""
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
    base_logits: Tensor
    """The heads' own, before what was learnt locally."""
    descriptor: Tensor
    attention: Tensor
    """Logits, by member, row, column and map."""
    votes: Tensor
    """By member, row, column, map and class."""

    @property
    def signature(self) -> tuple[int, ...]:
        return tuple(self.descriptor[:SIGNATURE_LENGTH].tolist())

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
    memory: Tensor
    """The descriptors of the training photos, then those of the local cases."""
    memory_classes: Tensor
    local_say: Tensor
    """What each local case adds to the logits of a photo that is just like it."""

    def __init__(
        self,
        heads: Sequence[PatchHead],
        depth: int,
        remembered: int,
        local: int = 0,
        symptom_classes: Sequence[int] = (),
    ) -> None:
        """The heads' first outputs are separate symptoms, each of one of `symptom_classes`."""
        super().__init__()
        classes = heads[0].classify.out_features - len(symptom_classes)
        self._class_of_output = functional.one_hot(
            torch.tensor([*symptom_classes, *range(classes)])
        )
        self.heads = nn.ModuleList(heads)
        pooled = sum(head.classify.in_features for head in heads)
        self.scene = nn.Linear(depth, SIGNATURE_LENGTH)
        self.symptom = nn.Linear(pooled, SIGNATURE_LENGTH)
        self.register_buffer("centre", torch.zeros(depth))
        self.register_buffer("spread", torch.ones(depth))
        self.register_buffer("memory", torch.zeros(remembered, 2 * SIGNATURE_LENGTH).char())
        self.register_buffer("memory_classes", torch.zeros(remembered).short())
        self.register_buffer("local_say", torch.zeros(local, classes))

    @torch.no_grad()
    def pool(self, grid: Tokens) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The mean token, the heads' pooled features, and their attention logits and votes."""
        last_layer = torch.tensor(grid[..., -len(self.centre) :])
        tokens = last_layer.flatten(0, 1).to(self.centre).sub_(self.centre).div_(self.spread)
        said = (head.explain(tokens) for head in self.heads)  # type: ignore[operator]
        pooled, attention, votes = (torch.stack(part) for part in zip(*said, strict=True))
        attention, votes = (x.unflatten(1, grid.shape[:2]).cpu() for x in (attention, votes))
        return tokens.mean(0), pooled.flatten(), attention, self._by_class(attention, votes)

    def _by_class(self, attention: Tensor, votes: Tensor) -> Tensor:
        """Votes that pool to each class's logit, its symptoms' chances being added up."""
        if len(self._class_of_output) == self.local_say.shape[1]:
            return votes
        logits = pooled_logits(attention, votes)
        within = logits[:, None].masked_fill(self._class_of_output == 0, -torch.inf)
        shares = within.softmax(0)
        return votes @ shares + (within.logsumexp(0) - logits @ shares) / votes.shape[3]

    @torch.no_grad()
    def describe(self, mean_tokens: Tensor, pooled: Tensor) -> Tensor:
        halves = (self.scene(mean_tokens), self.symptom(pooled))
        scaled = [127 * x / x.abs().amax(-1, True).clamp(min=1e-6) for x in halves]
        return torch.cat(scaled, -1).round().char().cpu()

    def look(self, grid: Tokens) -> Look:
        mean_token, pooled, attention, votes = self.pool(grid)
        logits, descriptor = pooled_logits(attention, votes), self.describe(mean_token, pooled)
        (reading,) = self.read(logits[None], descriptor[None])
        return Look(reading, logits, descriptor, attention, votes)

    def read(self, base_logits: Tensor, descriptors: Tensor) -> list[Reading]:
        memory, classes = self.memory.cpu(), self.memory_classes.cpu()
        local = memory[len(memory) - len(self.local_say) :]
        all_logits = base_logits + closeness(descriptors, local) @ self.local_say.cpu()
        not_rice = classes == base_logits.shape[1] - 1
        return [
            Reading(
                logits[:-1].numpy(),
                float(logits[-1] - logits[:-1].logsumexp(0)),
                _nearest(alike[~not_rice]),
                _nearest(alike[classes == int(logits[:-1].argmax())]),
                _nearest(alike[not_rice]),
            )
            for logits, alike in zip(all_logits, likeness(descriptors, memory), strict=True)
        ]


def pooled_logits(attention: Tensor, votes: Tensor) -> Tensor:
    weights = attention.flatten(1, 2).softmax(1)
    return (weights[..., None] * votes.flatten(1, 2)).sum((1, 2)).mean(0)


def likeness(first: Tensor, second: Tensor, half: int = 0) -> Tensor:
    """The cosine between each pair of descriptors: of their scenes, or with 1 their symptoms."""
    part = slice(half * SIGNATURE_LENGTH, (half + 1) * SIGNATURE_LENGTH)
    ours, theirs = (functional.normalize(x[:, part].float()) for x in (first, second))
    return ours @ theirs.T


def closeness(first: Tensor, second: Tensor) -> Tensor:
    """Near 0 for unlike photos, so that local learning leaves other regions' answers alone."""
    mean_likeness = (likeness(first, second) + likeness(first, second, 1)) / 2
    return ((mean_likeness - 1) / LOCAL_REACH).exp()


def _nearest(alike: Tensor) -> float:
    return float(alike.topk(min(NEIGHBOURS, len(alike))).values.mean().nan_to_num())
