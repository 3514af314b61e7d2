import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from inference.errors import MediaError
from inference.media import photos
from inference.media.admission import PixelBudget


@given(st.lists(st.integers(0, 150), max_size=12))
def test_all_work_is_done_and_never_more_at_once_than_the_budget(sizes):
    budget, running = PixelBudget(100), []

    def work(size):
        with budget.admit(size):
            running.append(size)
            threading.Event().wait(0.001)
            beside = list(running)
            running.remove(size)
        return beside

    with ThreadPoolExecutor(6) as pool:
        assert all(sum(min(x, 100) for x in beside) <= 100 for beside in pool.map(work, sizes))


def test_small_photos_are_admitted_side_by_side():
    budget = PixelBudget(100)
    with budget.admit(60), ThreadPoolExecutor() as pool:
        assert pool.submit(budget.admit(40)(lambda: True)).result(timeout=30)


def test_a_photo_waits_for_its_pixels_and_gives_them_back_when_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(photos, "_DECODING", budget := PixelBudget(150 * 100))
    Image.effect_noise((100, 100), 50).save(whole := tmp_path / "a.png")
    (half := tmp_path / "b.png").write_bytes(whole.read_bytes()[:4000])
    with ThreadPoolExecutor() as pool:
        with budget.admit(100 * 100):
            refused, read = (pool.submit(photos.read_photo, path) for path in (half, whole))
            with pytest.raises(TimeoutError):
                read.result(timeout=0.3)
        assert isinstance(refused.exception(timeout=30), MediaError)
        assert read.result(timeout=30).size == (100, 100)
