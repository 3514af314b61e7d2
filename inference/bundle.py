"""A model file: its tensors, and a card with all else that is needed to use them."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import safetensors.torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from torch import Tensor

from inference.errors import InputError
from inference.files import replacing

SHIPPED = Path(__file__).with_name("weights")
Card = TypeVar("Card", bound=BaseModel)


@dataclass(frozen=True)
class Bundle(Generic[Card]):
    card: Card
    tensors: dict[str, Tensor]
    version: str
    """Follows from the file's contents, so two models never share one."""


def model_path(kind: str, folder: Path | None) -> Path:
    """The operator's own `photo` or `clip` model if they have one, or else the shipped one."""
    name = f"{kind}.safetensors"
    return folder / name if folder and (folder / name).exists() else SHIPPED / name


def save_bundle(path: Path, card: BaseModel, tensors: dict[str, Tensor]) -> None:
    halved = {
        name: (tensor.half() if tensor.is_floating_point() else tensor).cpu().contiguous()
        for name, tensor in tensors.items()
    }
    with replacing(path) as draft:
        draft.write_bytes(safetensors.torch.save(halved, {"card": card.model_dump_json()}))


def load_bundle(path: Path, card_type: type[Card]) -> Bundle[Card]:
    try:
        with safe_open(path, "pt") as file:
            card = card_type.model_validate_json((file.metadata() or {}).get("card", ""))
        content = path.read_bytes()
    except (OSError, SafetensorError, ValidationError) as error:
        raise InputError(f"{path} is not a paddyscan model of the right kind.") from error
    return Bundle(card, safetensors.torch.load(content), hashlib.sha256(content).hexdigest()[:8])
