"""Runs a backbone: half-precision torch on a GPU, 8-bit ONNX Runtime on a CPU."""

import hashlib
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import numpy as np
import onnxruntime
import platformdirs
import torch
from joblib import cpu_count
from numpy.typing import NDArray
from torch import Tensor, nn

from inference.models.devices import GPU_BATCH
from inference.models.export import Definition, exported
from inference.tokens import RAW_PIXELS, BackboneSpec, Pixels, Tokens

T = TypeVar("T")
Outputs = tuple[NDArray[Any], ...]
Runner = Callable[[Pixels], Outputs]
"""Gives a network's outputs for one picture."""
FeatureExtractor = Callable[[Pixels], Tokens]
CACHE = platformdirs.user_cache_path("paddyscan")
# Raise this whenever Backbone's output changes, so that no cached export or token is reused.
BACKBONE_REVISION = 1


def cache_name(spec: BackboneSpec) -> str:
    layers = "-".join(map(str, spec.layers))
    tuned = f".{hashlib.sha256(spec.tuning).hexdigest()[:12]}" if spec.tuning else ""
    return f"{spec.name.replace('/', '-')}{tuned}.{layers}.r{BACKBONE_REVISION}"


def backbone_definition(spec: BackboneSpec) -> Definition:
    def build() -> nn.Module:
        from inference.models.backbone import Backbone  # A cached export need not wait for timm.

        return Backbone(spec)

    return Definition(cache_name(spec), build)


def load_extractor(spec: BackboneSpec, device: torch.device, threads: int = 0) -> FeatureExtractor:
    if spec == RAW_PIXELS:
        return lambda pixels: pixels.view(np.int8)
    run = load_runner(backbone_definition(spec), device, threads)
    return lambda pixels: run(pixels)[0]


def load_runner(definition: Definition, device: torch.device, threads: int = 0) -> Runner:
    """`threads` is for each call on a CPU; 0 takes every core."""
    if device.type == "cuda":
        return torch_runner(definition, device)
    return onnx_runner(definition, threads)


def torch_runner(definition: Definition, device: torch.device) -> Runner:
    network = definition.build().to(device)

    def run(pictures: list[Pixels]) -> list[Outputs]:
        with torch.no_grad(), torch.autocast(device.type, enabled=device.type == "cuda"):
            given = network(torch.from_numpy(np.stack(pictures)).to(device))
        outputs = (given,) if isinstance(given, Tensor) else given
        return list(zip(*(x.cpu().numpy() for x in outputs), strict=True))

    return batching(run)


def onnx_runner(definition: Definition, threads: int = 0) -> Runner:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or cpu_count()
    # Idle threads that spin would take the cores from the video encoder and from torch.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    path = exported(definition, CACHE)
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda pixels: tuple(x[0] for x in session.run(None, {"pixels": pixels[None]}))


def batching(run: Callable[[list[Pixels]], list[T]]) -> Callable[[Pixels], T]:
    """Whichever thread gets the device takes along all that came while it was busy."""
    waiting: dict[tuple[int, ...], deque[tuple[Pixels, Future[T]]]] = {}
    device = threading.Lock()

    def one(pixels: Pixels) -> T:
        queue, mine = waiting.setdefault(pixels.shape, deque()), Future[T]()
        queue.append((pixels, mine))
        with device:
            while not mine.done():
                batch = [queue.popleft() for _ in range(min(len(queue), GPU_BATCH))]
                try:
                    outputs = run([picture for picture, _ in batch])
                except Exception as error:
                    for _, future in batch:
                        future.set_exception(error)
                else:
                    for (_, future), its in zip(batch, outputs, strict=True):
                        future.set_result(its)
        return mine.result()

    return one
