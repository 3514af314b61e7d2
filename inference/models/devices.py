"""Chooses the device, and shares its cores among the pictures that are scanned at once."""

import logging
from functools import cache

import cv2
import torch
from joblib import cpu_count

from inference.errors import InputError

log = logging.getLogger(__name__)

GPU_BATCH = 16


def pick_device(wanted: str) -> torch.device:
    if wanted == "cpu":
        return torch.device("cpu")
    if torch.cuda.is_available():
        return torch.device("cuda" if _cuda_works() else "cpu")
    if wanted == "cuda":
        raise InputError("PADDYSCAN_DEVICE is cuda, but torch finds no CUDA GPU.")
    return torch.device("cpu")


@cache
def _cuda_works() -> bool:
    """torch also calls a card available when it has no kernels for it."""
    try:
        ones = torch.ones(8, 8, device="cuda")
        (ones @ ones).sum().item()
    except RuntimeError as error:
        log.warning("torch cannot compute on this GPU, so the CPU is used: %s", error)
        return False
    return True


def is_gpu_full(error: RuntimeError) -> bool:
    """cuBLAS, cuDNN and the driver report it as a plain RuntimeError."""
    signs = ("_STATUS_ALLOC_FAILED", "CUDA error: out of memory")
    return isinstance(error, torch.OutOfMemoryError) or any(x in str(error) for x in signs)


def pictures_at_once(device: torch.device) -> int:
    return GPU_BATCH if device.type == "cuda" else min(8, int(cpu_count()))


def scan_side_by_side() -> None:
    """Limits torch and OpenCV to one thread, for the whole process. Call it where one starts.

    The heads are too small to gain from threads of their own, which spin between calls and take
    the cores from other pictures and from the encoder.
    """
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
