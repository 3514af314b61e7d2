"""What the CUDA path does beyond calling torch, on a CPU that stands in for the GPU."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from inference.models import devices, live
from inference.models.registry import Registry
from inference.models.runtime import batching

CUBLAS_FULL = "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"


def test_pictures_that_wait_together_share_a_pass_and_each_gets_its_own_tokens():
    sizes, busy = [], threading.Event()

    def extract(pictures):
        sizes.append(len(pictures))
        busy.wait()
        return list(-np.stack(pictures))

    pictures = [np.full((2, 2 + number % 2, 3), number) for number in range(40)]
    with ThreadPoolExecutor(len(pictures)) as pool:
        tokens = pool.map(batching(extract), pictures)
        time.sleep(0.2)
        busy.set()
        assert all((x == -y).all() for x, y in zip(tokens, pictures, strict=True))
    assert sum(sizes) == 40 and max(sizes) == devices.GPU_BATCH


def test_a_failed_pass_fails_its_callers_and_no_later_one():
    failures = [torch.OutOfMemoryError()]

    def extract(pictures):
        if failures:
            raise failures.pop()
        return pictures

    one = batching(extract)
    with pytest.raises(torch.OutOfMemoryError):
        one(np.zeros(3))
    assert one(np.ones(3)).sum() == 3


@pytest.fixture
def scan_on_a_gpu(monkeypatch, tmp_path):
    """Runs a scan that raises `error` on the GPU alone, and gives the device that answered."""

    class OnDevice:
        def __init__(self, paths, device, large_models):
            self.device = device

        def updated(self, paths):
            return self

    monkeypatch.setattr(live, "pick_device", lambda wanted: torch.device("cuda"))
    monkeypatch.setattr(live, "Models", OnDevice)
    models = live.LiveModels("auto")

    def scan(error):
        def work(loaded):
            if error and loaded.device == "cuda":
                raise error
            return loaded.device

        return models.use(Registry(tmp_path).live_paths(), work)

    return scan


@pytest.mark.parametrize("error", [torch.OutOfMemoryError(), RuntimeError(CUBLAS_FULL)])
def test_a_scan_without_room_on_the_gpu_runs_on_the_cpu_and_the_next_goes_back(
    scan_on_a_gpu, error
):
    assert [scan_on_a_gpu(error), scan_on_a_gpu(None)] == ["cpu", "cuda"]


def test_other_errors_are_not_taken_for_a_full_gpu(scan_on_a_gpu):
    with pytest.raises(RuntimeError, match="shapes"):
        scan_on_a_gpu(RuntimeError("mat1 and mat2 shapes cannot be multiplied"))


def test_a_card_without_kernels_gives_way_to_the_cpu(monkeypatch, caplog):
    def no_kernel(*shape, device):
        raise RuntimeError("CUDA error: no kernel image is available")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    monkeypatch.setattr(devices, "_cuda_works", devices._cuda_works.__wrapped__)
    assert devices.pick_device("auto").type == "cpu"
    assert "no kernel image" in caplog.text
