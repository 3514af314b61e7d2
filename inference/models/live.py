"""Keeps the live models loaded for a long-running process, through promotions and a full GPU."""

import logging
import threading
from collections.abc import Callable
from typing import TypeVar

import torch

from inference.models.devices import is_gpu_full, pick_device, pictures_at_once
from inference.models.loaded import Models
from inference.models.registry import ModelPaths

log = logging.getLogger(__name__)
T = TypeVar("T")


class LiveModels:
    def __init__(self, device: str, large_models: bool = True) -> None:
        self._large_models = large_models
        self._device = pick_device(device).type
        self.pictures_at_once = pictures_at_once(pick_device(device))
        self._models: dict[str, Models] = {}
        self._loading = threading.Lock()

    def use(self, paths: ModelPaths, work: Callable[[Models], T]) -> T:
        """Threads may call this at once. `work` is done again if the GPU has no room for it."""
        try:
            return work(self._loaded(paths, self._device))
        except RuntimeError as error:
            if not is_gpu_full(error):
                raise
            log.warning("The GPU is out of memory, so this scan runs on the CPU.")
        torch.cuda.empty_cache()
        return work(self._loaded(paths, "cpu"))

    def _loaded(self, paths: ModelPaths, device: str) -> Models:
        with self._loading:
            loaded = self._models.get(device)
            loaded = loaded or Models(paths, device, large_models=self._large_models)
            self._models[device] = loaded.updated(paths)
            return self._models[device]
