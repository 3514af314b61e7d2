"""Keeps the live models loaded for a long-running process, through promotions and a full GPU."""

import logging
import threading
from collections.abc import Callable
from typing import TypeVar

import torch

from inference.models.loaded import Models
from inference.models.registry import ModelPaths
from inference.models.runtime import pick_device, pictures_at_once

log = logging.getLogger(__name__)
T = TypeVar("T")


class LiveModels:
    def __init__(self, device: str) -> None:
        self._device = pick_device(device).type
        self.pictures_at_once = pictures_at_once(pick_device(device))
        self._models: dict[str, Models] = {}
        self._loading = threading.Lock()

    def use(self, paths: ModelPaths, work: Callable[[Models], T]) -> T:
        """Threads may call this at once. `work` is done again if the GPU has no room for it."""
        try:
            return work(self._loaded(paths, self._device))
        except torch.OutOfMemoryError:
            log.warning("The GPU is out of memory, so this scan runs on the CPU.")
        torch.cuda.empty_cache()
        return work(self._loaded(paths, "cpu"))

    def _loaded(self, paths: ModelPaths, device: str) -> Models:
        with self._loading:
            loaded = self._models.get(device)
            self._models[device] = loaded.updated(paths) if loaded else Models(paths, device)
            return self._models[device]
