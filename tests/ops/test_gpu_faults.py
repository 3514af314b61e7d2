"""What the CUDA path does beyond calling torch, on a CPU that stands in for the GPU."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from inference.models.live import LiveModels
from inference.models.registry import Registry
from inference.models.runtime import GPU_BATCH, batching
from inference.pipelines.photo import scan_photo
from tests.support import toys


def test_pictures_that_wait_together_share_a_pass_and_each_gets_its_own_tokens():
    sizes, busy = [], threading.Event()

    def tokenise(pictures):
        sizes.append(len(pictures))
        busy.wait()
        return list(-np.stack(pictures))

    pictures = [np.full((2, 2 + number % 2, 3), number) for number in range(40)]
    with ThreadPoolExecutor(len(pictures)) as pool:
        tokens = pool.map(batching(tokenise), pictures)
        time.sleep(0.2)
        busy.set()
        assert all((x == -y).all() for x, y in zip(tokens, pictures, strict=True))
    assert sum(sizes) == 40 and max(sizes) == GPU_BATCH


def test_a_failed_pass_fails_its_callers_and_no_later_one():
    failures = [torch.OutOfMemoryError()]

    def tokenise(pictures):
        if failures:
            raise failures.pop()
        return pictures

    one = batching(tokenise)
    with pytest.raises(torch.OutOfMemoryError):
        one(np.zeros(3))
    assert one(np.ones(3)).sum() == 3


def test_a_scan_that_runs_out_of_gpu_memory_is_done_again_on_the_cpu(toy_data, tmp_path):
    (tmp_path / "a.jpg").write_bytes(toys.photo("brown_spot"))
    devices = []

    def scan(models):
        devices.append(models.device.type)
        if len(devices) == 1:
            raise torch.OutOfMemoryError
        return scan_photo(models, tmp_path / "a.jpg")

    result = LiveModels("auto").use(Registry(toy_data / "models").live_paths(), scan)
    assert (result.label, devices[1:]) == ("brown_spot", ["cpu"])
