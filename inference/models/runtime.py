"""Runs the backbone: half-precision torch on a GPU, 8-bit ONNX Runtime on a CPU."""

import hashlib
import logging
import tempfile
import threading
import warnings
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

import numpy as np
import onnxruntime
import platformdirs
import torch
from filelock import FileLock
from joblib import cpu_count

from inference.files import replacing
from inference.models import devices
from inference.models.devices import GPU_BATCH
from inference.tokens import RAW_PIXELS, BackboneSpec, Pixels, Tokens

log = logging.getLogger(__name__)

FeatureExtractor = Callable[[Pixels], Tokens]
CACHE = platformdirs.user_cache_path("paddyscan")
# Raise this whenever Backbone's output changes, so that no cached export or token is reused.
BACKBONE_REVISION = 1

# Former names, until their callers have moved.
pick_device = devices.pick_device
pictures_at_once = devices.pictures_at_once
scan_side_by_side = devices.scan_side_by_side


def cache_name(spec: BackboneSpec) -> str:
    layers = "-".join(map(str, spec.layers))
    tuned = f".{hashlib.sha256(spec.tuning).hexdigest()[:12]}" if spec.tuning else ""
    return f"{spec.name.replace('/', '-')}{tuned}.{layers}.r{BACKBONE_REVISION}"


def load_extractor(spec: BackboneSpec, device: torch.device, threads: int = 0) -> FeatureExtractor:
    """`threads` is for each call on a CPU; 0 takes every core."""
    if spec == RAW_PIXELS:
        return lambda pixels: pixels.view(np.int8)
    if device.type == "cuda":
        return torch_extractor(spec, device)
    return onnx_extractor(spec, threads)


def torch_extractor(spec: BackboneSpec, device: torch.device) -> FeatureExtractor:
    from inference.models.backbone import (
        Backbone,  # Importing timm takes seconds that a CPU can skip.
    )

    backbone = Backbone(spec).to(device)

    def extract(pictures: list[Pixels]) -> list[Tokens]:
        with torch.no_grad(), torch.autocast(device.type, enabled=device.type == "cuda"):
            return list(backbone(torch.from_numpy(np.stack(pictures)).to(device)).cpu().numpy())

    return batching(extract)


def batching(extract: Callable[[list[Pixels]], list[Tokens]]) -> FeatureExtractor:
    """Whichever thread gets the device takes along all that came while it was busy."""
    waiting: dict[tuple[int, ...], deque[tuple[Pixels, Future[Tokens]]]] = {}
    device = threading.Lock()

    def one(pixels: Pixels) -> Tokens:
        queue, mine = waiting.setdefault(pixels.shape, deque()), Future[Tokens]()
        queue.append((pixels, mine))
        with device:
            while not mine.done():
                batch = [queue.popleft() for _ in range(min(len(queue), GPU_BATCH))]
                try:
                    tokens = extract([picture for picture, _ in batch])
                except Exception as error:
                    for _, future in batch:
                        future.set_exception(error)
                else:
                    for (_, future), its in zip(batch, tokens, strict=True):
                        future.set_result(its)
        return mine.result()

    return one


def onnx_extractor(spec: BackboneSpec, threads: int = 0) -> FeatureExtractor:
    path = CACHE / f"{cache_name(spec)}.onnx"
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or cpu_count()
    # Idle threads that spin would take the cores from the video encoder and from torch.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    checksum = path.with_suffix(".sha256")
    with FileLock(path.with_suffix(".lock")):
        if not (path.exists() and checksum.exists() and checksum.read_bytes() == _digest(path)):
            log.info("Fetching %s and preparing it for this CPU. This happens once.", spec.name)
            _export(spec, path)
            checksum.write_bytes(_digest(path))
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])

    def extract(pixels: Pixels) -> Tokens:
        tokens: Tokens = session.run(None, {"pixels": pixels[None]})[0][0]
        return tokens

    return extract


def _digest(path: Path) -> bytes:
    """A damaged export can still load, and then gives wrong answers."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()


def _export(spec: BackboneSpec, path: Path) -> None:
    from onnxruntime.quantization import quant_pre_process, quantize_dynamic

    from inference.models.backbone import Backbone

    any_length = torch.export.Dim.DYNAMIC
    with tempfile.TemporaryDirectory() as folder, replacing(path) as draft:
        exact = Path(folder, "exact.onnx")
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                Backbone(spec),
                (torch.zeros(1, 224, 448, 3, dtype=torch.uint8),),
                exact,
                input_names=["pixels"],
                dynamic_shapes=({1: any_length, 2: any_length},),
                external_data=False,
                verbose=False,
            )
        quant_pre_process(exact, exact, skip_symbolic_shape=True, skip_optimization=True)
        # Seven-bit weights cannot overflow on processors that lack VNNI.
        quantize_dynamic(
            exact, draft, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True
        )


load_tokeniser = load_extractor
