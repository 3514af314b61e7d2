"""A model file: its tensors, and a card with all else that is needed to use them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import safetensors.torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from torch import Tensor

from inference.errors import InputError
from inference.files import replacing
from inference.models.registry import version_of
from inference.tokens import BackboneSpec


class ModelCard(BaseModel, frozen=True, extra="forbid"):
    labels: tuple[str, ...]
    backbone: BackboneSpec
    learnt_from: frozenset[str] = frozenset()
    """The keys of the local cases that it learnt from."""


Card = TypeVar("Card", bound=ModelCard)
AnyCard = TypeVar("AnyCard", bound=BaseModel)


@dataclass(frozen=True)
class Bundle(Generic[Card]):
    card: Card
    tensors: dict[str, Tensor]
    version: str

    def part(self, name: str) -> dict[str, Tensor]:
        return _part(self.tensors, name)


def save_bundle(path: Path, card: ModelCard, **parts: dict[str, Tensor]) -> None:
    if card.backbone.tuning:
        parts["backbone"] = safetensors.torch.load(card.backbone.tuning)
    tensors = {f"{part}/{name}": x for part, named in parts.items() for name, x in named.items()}
    save_tensors(path, card, tensors)


def load_bundle(path: Path, card_type: type[Card]) -> Bundle[Card]:
    card, tensors = load_tensors(path, card_type)
    if changes := _part(tensors, "backbone"):
        tuned = card.backbone.model_copy(update={"tuning": safetensors.torch.save(changes)})
        card = card.model_copy(update={"backbone": tuned})
    return Bundle(card, tensors, version_of(path))


def save_tensors(path: Path, card: BaseModel, tensors: dict[str, Tensor]) -> None:
    halved = {
        name: (x.half() if x.is_floating_point() else x).cpu().contiguous()
        for name, x in tensors.items()
    }
    with replacing(path) as draft:
        draft.write_bytes(safetensors.torch.save(halved, {"card": card.model_dump_json()}))


def load_tensors(path: Path, card_type: type[AnyCard]) -> tuple[AnyCard, dict[str, Tensor]]:
    try:
        with safe_open(path, "pt") as file:
            card = card_type.model_validate_json((file.metadata() or {}).get("card", ""))
        return card, safetensors.torch.load(path.read_bytes())
    except (OSError, SafetensorError, ValidationError) as error:
        raise InputError(f"{path} is not a paddyscan model of the right kind.") from error


def _part(tensors: dict[str, Tensor], name: str) -> dict[str, Tensor]:
    prefix = f"{name}/"
    return {x.removeprefix(prefix): y for x, y in tensors.items() if x.startswith(prefix)}
