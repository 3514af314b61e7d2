"""Everything in a photo model's file: an ensemble of heads, and a memory of the training set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from inference.models.classifier.head import Head, PoolingHead
from inference.tokens import Tokens

SIGNATURE_LENGTH = 128
"""A descriptor is a signature of the whole scene, then as many numbers for what the heads saw."""
LOCAL_REACH = 0.35
"""How quickly a local case's influence fades as a photo looks less like it."""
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
    """Likeness of the symptom to the nearest photos of the likeliest label."""

    @property
    def likeliest(self) -> int:
        return int(self.logits.argmax())

    @property
    def log_odds(self) -> float:
        """Of the likeliest label against the rest, clipped to where it still tells something."""
        best, *rest = np.sort(self.logits)[::-1]
        return float(np.clip(best - np.logaddexp.reduce(rest), -3, 6))

    def predictors(self) -> list[float]:
        """What the chance that the likeliest label is right is estimated from."""
        odds = self.log_odds
        return [odds, self.familiarity, self.label_familiarity, odds * self.familiarity]


@dataclass(frozen=True)
class Activations:
    reading: Reading
    base_logits: Tensor
    """The heads' own, before what was learnt locally."""
    descriptor: Tensor
    patches: Tensor
    """By head, row, column and feature."""

    @property
    def signature(self) -> tuple[int, ...]:
        return tuple(self.descriptor[:SIGNATURE_LENGTH].tolist())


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
        heads: Sequence[Head],
        depth: int,
        remembered: int,
        local: int = 0,
        symptom_classes: Sequence[int] = (),
    ) -> None:
        """The heads' first outputs are separate symptoms, each of one of `symptom_classes`.

        `depth` is the size of one backbone layer's part of a token.
        """
        super().__init__()
        self.depth = depth
        read = depth * max(-head.layer for head in heads)
        classes = heads[0].classify.out_features - len(symptom_classes)
        self._class_of_output = functional.one_hot(
            torch.tensor([*symptom_classes, *range(classes)])
        )
        self.heads = nn.ModuleList(heads)
        pooled = sum(head.width for head in heads)
        self.scene = nn.Linear(depth, SIGNATURE_LENGTH)
        self.symptom = nn.Linear(pooled, SIGNATURE_LENGTH)
        self.register_buffer("centre", torch.zeros(read))
        self.register_buffer("spread", torch.ones(read))
        self.register_buffer("memory", torch.zeros(remembered, 2 * SIGNATURE_LENGTH).char())
        self.register_buffer("memory_classes", torch.zeros(remembered).short())
        self.register_buffer("local_say", torch.zeros(local, classes))

    @torch.no_grad()
    def pool(self, grid: Tokens) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The mean token, the heads' summaries, their mean logits, and their patches."""
        read = torch.tensor(grid[..., -len(self.centre) :]).flatten(0, 1).to(self.centre)
        layers = read.sub_(self.centre).div_(self.spread).split(self.depth, 1)
        patches = torch.stack([head.patches(layers[head.layer]) for head in self._heads])
        summaries = torch.cat(
            [head.summary(x) for head, x in zip(self._heads, patches, strict=True)]
        )
        return (
            layers[-1].mean(0),
            summaries,
            self._logits(patches),
            patches.unflatten(1, grid.shape[:2]),
        )

    @torch.no_grad()
    def evidence(self, activations: Activations, label: int) -> NDArray[np.float32]:
        """Each patch's share in this label's score, by the heads that score patches."""
        members = zip(self._heads, activations.patches, strict=True)
        scores = torch.stack(
            [head.classify(x) for head, x in members if not isinstance(head, PoolingHead)]
        )
        ours = self._by_class(scores.mean(0))[..., label]
        return ours.flatten().softmax(0).view_as(ours).numpy()

    @torch.no_grad()
    def logits_around(self, activations: Activations, boxes: NDArray[np.float32]) -> Tensor:
        """The rice logits if the photo held only each box, given in shares, and a margin."""
        rows, columns = activations.patches.shape[1:3]
        left, top, right, bottom = torch.tensor(boxes).T[..., None, None]
        x, y = (torch.arange(columns) + 0.5) / columns, (torch.arange(rows)[:, None] + 0.5) / rows
        across, down = 2.5 / columns, 2.5 / rows
        near = (x > left - across) & (x < right + across) & (y > top - down) & (y < bottom + down)
        mask = (-1e4 * ~near.flatten(1)).to(self.centre)
        return self._logits(activations.patches.flatten(1, 2), mask)[:, :-1]

    @property
    def _heads(self) -> list[Head]:
        return [head for head in self.heads if isinstance(head, Head)]

    def _logits(self, patches: Tensor, mask: Tensor | None = None) -> Tensor:
        each = [head.logits(x, mask) for head, x in zip(self._heads, patches, strict=True)]
        return self._by_class(torch.stack(each).mean(0))

    def _by_class(self, outputs: Tensor) -> Tensor:
        """Adds the chances of symptoms that were trained apart to their class's."""
        elsewhere = self._class_of_output == 0
        return outputs.cpu()[..., None].masked_fill(elsewhere, -torch.inf).logsumexp(-2)

    @torch.no_grad()
    def describe(self, mean_tokens: Tensor, pooled: Tensor) -> Tensor:
        halves = (self.scene(mean_tokens), self.symptom(pooled))
        scaled = [127 * x / x.abs().amax(-1, True).clamp(min=1e-6) for x in halves]
        return torch.cat(scaled, -1).round().char().cpu()

    def activations(self, grid: Tokens) -> Activations:
        mean_token, pooled, logits, patches = self.pool(grid)
        descriptor = self.describe(mean_token, pooled)
        (reading,) = self.read(logits[None], descriptor[None])
        return Activations(reading, logits, descriptor, patches)

    def read(self, base_logits: Tensor, descriptors: Tensor) -> list[Reading]:
        memory, classes = self.memory.cpu(), self.memory_classes.cpu()
        local = memory[len(memory) - len(self.local_say) :]
        all_logits = base_logits + closeness(descriptors, local) @ self.local_say.cpu()
        halves = likeness(descriptors, memory), likeness(descriptors, memory, 1)
        not_rice = classes == base_logits.shape[1] - 1
        return [
            Reading(
                logits[:-1].numpy(),
                float(logits[-1] - logits[:-1].logsumexp(0)),
                _nearest(alike[~not_rice]),
                _nearest(symptom[classes == int(logits[:-1].argmax())]),
            )
            for logits, alike, symptom in zip(all_logits, *halves, strict=True)
        ]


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
