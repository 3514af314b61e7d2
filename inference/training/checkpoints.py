"""Lets a killed training go on from where it was. No pickles are written or read."""

import hashlib
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import safetensors.torch
import torch
from torch import nn
from tqdm import tqdm

from inference.files import replacing
from inference.models.runtime import CACHE

SAVE_SECONDS = 30


def resumable_steps(
    steps: int,
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    identity: Iterable[object],
    title: str,
    cache: Path = CACHE,
) -> Iterator[int]:
    """Yields the steps still to do. `identity` is everything that the outcome depends on.

    The last checkpoint stays, so repeating a finished training costs nothing.
    """
    digest = hashlib.sha256(repr([repr(network), steps, *identity]).encode())
    path = cache / "checkpoints" / f"{digest.hexdigest()[:32]}.safetensors"
    done = _restore(safetensors.torch.load_file(path), network, optimiser) if path.exists() else 0
    saved = time.monotonic()
    for step in tqdm(range(done, steps), title, steps, initial=done, unit="step", disable=None):
        # Each step has its own seed, so a resumed run ends with the same weights.
        torch.manual_seed(int(digest.hexdigest()[:8], 16) + step)
        yield step
        finished = step + 1 == steps
        if finished or time.monotonic() - saved > SAVE_SECONDS:
            tensors = {f"network/{name}": x for name, x in network.state_dict().items()}
            for number, state in ({} if finished else optimiser.state_dict()["state"]).items():
                tensors |= {f"{number}/{name}": x for name, x in state.items()}
            tensors = {name: x.contiguous() for name, x in tensors.items()}
            with replacing(path) as draft:
                safetensors.torch.save_file(tensors | {"done/": torch.tensor(step + 1)}, draft)
            saved = time.monotonic()


def _restore(
    tensors: dict[str, torch.Tensor], network: nn.Module, optimiser: torch.optim.Optimizer
) -> int:
    parts: dict[str, dict[str, torch.Tensor]] = {}
    for key, tensor in tensors.items():
        part, name = key.split("/")
        parts.setdefault(part, {})[name] = tensor
    network.load_state_dict(parts.pop("network"))
    done = int(parts.pop("done")[""])
    state = {int(number): values for number, values in parts.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return done
