"""Runs the backbone: half-precision torch on a GPU, 8-bit ONNX Runtime on a CPU."""

import hashlib
import logging
import os
import tempfile
import threading
import warnings
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import platformdirs
import torch
from filelock import FileLock

from inference.errors import InputError
from inference.files import replacing
from inference.tokens import BackboneSpec, Pixels, Tokens

log = logging.getLogger(__name__)

FeatureExtractor = Callable[[Pixels], Tokens]
CACHE = platformdirs.user_cache_path("paddyscan")
# Raise this whenever Backbone's output changes, so that no cached export or token is reused.
BACKBONE_REVISION = 1
GPU_BATCH = 16


def pick_device(wanted: str) -> torch.device:
    if wanted == "cpu":
        return torch.device("cpu")
    if torch.cuda.is_available():
        return torch.device("cuda")
    if wanted == "cuda":
        raise InputError("PADDYSCAN_DEVICE is cuda, but torch finds no CUDA GPU.")
    return torch.device("cpu")


def pictures_at_once(device: torch.device) -> int:
    return GPU_BATCH if device.type == "cuda" else min(8, os.cpu_count() or 1)


def scan_side_by_side() -> None:
    """For a process that only scans. The heads are too small to gain from threads of their own,
    which spin between calls and take the cores from other pictures and from the encoder.
    """
    torch.set_num_threads(1)
    cv2.setNumThreads(1)


def cache_name(spec: BackboneSpec) -> str:
    layers = "-".join(map(str, spec.layers))
    tuned = f".{hashlib.sha256(spec.tuning).hexdigest()[:12]}" if spec.tuning else ""
    return f"{spec.name.replace('/', '-')}{tuned}.{layers}.r{BACKBONE_REVISION}"


def load_tokeniser(spec: BackboneSpec, device: torch.device, threads: int = 0) -> FeatureExtractor:
    """`threads` is for each call on a CPU; 0 takes every core."""
    if device.type == "cuda":
        return torch_tokeniser(spec, device)
    return onnx_tokeniser(spec, threads)


def torch_tokeniser(spec: BackboneSpec, device: torch.device) -> FeatureExtractor:
    from inference.models.backbone import (
        Backbone,  # Importing timm takes seconds that a CPU can skip.
    )

    backbone = Backbone(spec).to(device)

    def tokenise(pictures: list[Pixels]) -> list[Tokens]:
        with torch.no_grad(), torch.autocast(device.type, enabled=device.type == "cuda"):
            return list(backbone(torch.from_numpy(np.stack(pictures)).to(device)).cpu().numpy())

    return batching(tokenise)


def batching(tokenise: Callable[[list[Pixels]], list[Tokens]]) -> FeatureExtractor:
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
                    tokens = tokenise([picture for picture, _ in batch])
                except Exception as error:
                    for _, future in batch:
                        future.set_exception(error)
                else:
                    for (_, future), its in zip(batch, tokens, strict=True):
                        future.set_result(its)
        return mine.result()

    return one


def onnx_tokeniser(spec: BackboneSpec, threads: int = 0) -> FeatureExtractor:
    path = CACHE / f"{cache_name(spec)}.onnx"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            log.info("Fetching %s and preparing it for this CPU. This happens once.", spec.name)
            _export(spec, path)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Idle threads that spin would take the cores from the video encoder and from torch.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])

    def tokenise(pixels: Pixels) -> Tokens:
        tokens: Tokens = session.run(None, {"pixels": pixels[None]})[0][0]
        return tokens

    return tokenise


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
