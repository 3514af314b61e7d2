"""Keeps a scanner loaded for a long-running process, through promotions and a full GPU."""

import logging
import threading
from collections.abc import Callable
from typing import TypeVar

import torch

from inference.models import Models
from inference.registry import ModelPaths
from inference.runtime import pick_device, pictures_at_once, scan_side_by_side
from inference.scanner import Scanner

log = logging.getLogger(__name__)
T = TypeVar("T")


class Scanners:
    def __init__(self, device: str) -> None:
        scan_side_by_side()
        self._device = pick_device(device).type
        self.pictures_at_once = pictures_at_once(pick_device(device))
        self._models: dict[str, Models] = {}
        self._loading = threading.Lock()

    def use(self, paths: ModelPaths, work: Callable[[Scanner], T]) -> T:
        """Threads may call this at once. `work` is done again if the GPU has no room for it."""
        try:
            return work(self._scanner(paths, self._device))
        except torch.OutOfMemoryError:
            log.warning("The GPU is out of memory, so this scan runs on the CPU.")
        torch.cuda.empty_cache()
        return work(self._scanner(paths, "cpu"))

    def _scanner(self, paths: ModelPaths, device: str) -> Scanner:
        with self._loading:
            loaded = self._models.get(device)
            self._models[device] = loaded.updated(paths) if loaded else Models(paths, device)
            return Scanner(self._models[device])
