"""What reads the large model's outputs: trained heads, and the embeddings of text prompts."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from inference.models.classifier.head import PoolingHead, SpottingHead
from inference.models.second_look.reading import SUBJECTS, LargeReading
from inference.tokens import Tokens

DEPTH, WIDTH = 768, 64
LABEL_SCALE, SUBJECT_SCALE = 100, 80
"""These turn cosines between a photo and a prompt into logits."""


class LargeNetwork(nn.Module):
    centre: Tensor
    spread: Tensor
    mean_rice: Tensor
    """The mean embedding of rice photos. Without it, one label's words would suit them all."""
    label_prompts: Tensor
    subject_prompts: Tensor

    def __init__(self, labels: int, subjects: Sequence[str]) -> None:
        """`subjects` says what each subject prompt stands for."""
        super().__init__()
        self.heads = nn.ModuleList(x(DEPTH, WIDTH, labels + 1) for x in (SpottingHead, PoolingHead))
        self._other_subject = torch.tensor([[x != y for y in subjects] for x in SUBJECTS])
        self.register_buffer("centre", torch.zeros(len(self.heads) * DEPTH))
        self.register_buffer("spread", torch.ones(len(self.heads) * DEPTH))
        self.register_buffer("mean_rice", torch.zeros(DEPTH))
        self.register_buffer("label_prompts", torch.zeros(labels, DEPTH))
        self.register_buffer("subject_prompts", torch.zeros(len(subjects), DEPTH))

    def forward(self, tokens: Tensor) -> Tensor:
        """The logits of each head, which reads a layer of its own."""
        layers = ((tokens - self.centre) / self.spread).split(DEPTH, -1)
        return torch.stack([head(x) for head, x in zip(self.heads, layers, strict=True)])

    @torch.no_grad()
    def read(self, tokens: Tokens, embedding: NDArray[np.float32]) -> LargeReading:
        direction = functional.normalize(torch.tensor(embedding), dim=0)
        by_prompt = SUBJECT_SCALE * self.subject_prompts @ direction
        return LargeReading(
            self(torch.tensor(tokens)).mean(0).numpy(),
            (LABEL_SCALE * self.label_prompts @ (direction - self.mean_rice)).numpy(),
            by_prompt.masked_fill(self._other_subject, -torch.inf).logsumexp(1).numpy(),
        )
