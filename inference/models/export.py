"""Derives an 8-bit ONNX file from a torch network once, and keeps it in the cache."""

import gc
import hashlib
import logging
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from filelock import FileLock
from joblib.externals.loky import ProcessPoolExecutor
from torch import nn

from inference.files import replacing

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Definition:
    """A network that takes a batch of uint8 pixels and gives a tensor or a tuple of them."""

    name: str
    """Changes whenever the network's output does."""
    build: Callable[[], nn.Module]
    side: int | None = None
    """Of the squares that it takes, unless it takes any size."""
    unquantised: tuple[int, ...] = ()
    """Linear layers with these numbers of inputs and outputs stay in 32 bits."""
    large: bool = False


def exported(definition: Definition, cache: Path) -> Path:
    path = cache / f"{definition.name}.onnx"
    checksum = path.with_suffix(".sha256")
    with FileLock(path.with_suffix(".lock")):
        if not (path.exists() and checksum.exists() and checksum.read_bytes() == _digest(path)):
            log.info("Fetching and preparing %s. This happens once.", definition.name)
            (_export_apart if definition.large else _export)(definition, path)
            checksum.write_bytes(_digest(path))
    return path


def _digest(path: Path) -> bytes:
    """A damaged export can still load, and then gives wrong answers."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()


def _export_apart(definition: Definition, path: Path) -> None:
    """In a process of its own, or the server would keep the exporter's 2 GB until it restarts."""
    with ProcessPoolExecutor(1, timeout=5) as pool:  # The timeout ends it if this one is killed.
        pool.submit(_export, definition, path).result()


def _export(definition: Definition, path: Path) -> None:
    from onnxruntime.quantization import quant_pre_process, quantize_dynamic

    side, any_length = definition.side, torch.export.Dim.DYNAMIC
    with tempfile.TemporaryDirectory() as folder, replacing(path) as draft:
        exact = Path(folder, "exact.onnx")
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                definition.build(),
                (torch.zeros(1, side or 224, side or 448, 3, dtype=torch.uint8),),
                exact,
                input_names=["pixels"],
                dynamic_shapes=None if side else ({1: any_length, 2: any_length},),
                external_data=False,
                verbose=False,
            )
        gc.collect()  # The exporter's graph holds copies of all the weights.
        quant_pre_process(exact, exact, skip_symbolic_shape=True, skip_optimization=True)
        quantize_dynamic(
            exact,
            draft,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,  # Seven-bit weights cannot overflow on processors that lack VNNI.
            nodes_to_exclude=_nodes_with_weights(exact, definition.unquantised),
        )


def _nodes_with_weights(path: Path, shape: tuple[int, ...]) -> list[str]:
    import onnx

    graph = onnx.load(path).graph
    weights = {x.name for x in graph.initializer if tuple(x.dims) == shape}
    return [x.name for x in graph.node if x.op_type == "MatMul" and x.input[1] in weights]
