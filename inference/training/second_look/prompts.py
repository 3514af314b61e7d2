"""Embeds the text prompts with SigLIP2's text tower, so that a scan needs only the vision tower."""

import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from inference.models.second_look.model import REPOSITORY

PROMPTS = Path(__file__).with_name("prompts.toml")


@dataclass(frozen=True)
class Prompts:
    by_label: Tensor
    """The mean of each label's prompts."""
    subjects: tuple[str, ...]
    by_subject_prompt: Tensor


def embedded(texts: Sequence[str]) -> Tensor:
    from transformers import AutoTokenizer, SiglipTextModel  # Only this needs transformers.

    tokenizer = AutoTokenizer.from_pretrained(REPOSITORY)
    tower = SiglipTextModel.from_pretrained(REPOSITORY, use_kernels=False)
    given = tokenizer(texts, padding="max_length", max_length=64, return_tensors="pt")
    with torch.no_grad():
        return functional.normalize(tower(given.input_ids).pooler_output)


def read_prompts(
    labels: Sequence[str], embed: Callable[[Sequence[str]], Tensor] = embedded
) -> Prompts:
    content = tomllib.loads(PROMPTS.read_text("utf-8"))
    of_labels = [content["labels"][label] for label in labels]
    groups = [*of_labels, [x for phrases in content["subjects"].values() for x in phrases]]
    texts = [content["template"].format(phrase) for group in groups for phrase in group]
    *by_label, by_subject_prompt = embed(texts).split([len(group) for group in groups])
    return Prompts(
        functional.normalize(torch.stack([x.mean(0) for x in by_label])),
        tuple(subject for subject, phrases in content["subjects"].items() for _ in phrases),
        by_subject_prompt,
    )
