"""Scans run in child processes: one for photos and one for clips, so neither waits for the other.

A file that crashes or hangs a decoder costs that child its life, and nobody else their answer.
"""

import asyncio
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakValueDictionary

from bot.logs import start_logging
from bot.settings import Settings
from inference.errors import MediaError
from inference.media.drawing import Words
from inference.media.kinds import kind_of
from inference.registry import Registry
from inference.result import ClipResult, PhotoResult

if TYPE_CHECKING:
    from inference.scanner import Scanner

log = logging.getLogger(__name__)
T = TypeVar("T")
_SPAWN = multiprocessing.get_context("spawn")


class Lane:
    def __init__(self, settings: Settings, seconds: float, niceness: int) -> None:
        self.seconds = seconds
        """A job that takes longer has hung."""
        self.pid = 0
        self._progress: Synchronized[float] = _SPAWN.Value("d", 0.0, lock=False)
        self._setup = (settings.registry, settings.device, niceness)
        self._pool: ProcessPoolExecutor | None = None
        self._free = asyncio.Lock()
        self._places: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()
        self._job_id: int | None = None

    async def start(self) -> None:
        async with self._free:
            await self._living_pool()

    async def run(self, job_id: int, farmer_id: int, work: Callable[..., T], *args: object) -> T:
        # Each farmer holds one place in the queue, so a heavy user starves nobody.
        async with self._places.setdefault(farmer_id, asyncio.Lock()), self._free:
            pool = await self._living_pool()
            self._progress.value, self._job_id = 0, job_id
            try:
                running = asyncio.wrap_future(pool.submit(work, *args))
                return await asyncio.wait_for(running, self.seconds)
            except (BrokenProcessPool, TimeoutError) as error:
                log.error("Job %s crashed or hung the scanner (%r).", job_id, error)
                self.stop()
                raise MediaError("I could not get through this file. Send another one.") from error
            finally:
                self._job_id = None

    def progress(self, job_id: int) -> float | None:
        return self._progress.value if job_id == self._job_id else None

    def stop(self) -> None:
        for child in multiprocessing.active_children():
            if child.pid == self.pid:
                child.kill()
        if self._pool:
            self._pool.shutdown(wait=False, cancel_futures=True)
        self._pool = None

    async def _living_pool(self) -> ProcessPoolExecutor:
        if self._pool and any(x.pid == self.pid for x in multiprocessing.active_children()):
            return self._pool
        self.stop()
        self._pool = pool = ProcessPoolExecutor(1, _SPAWN, _join_parent, (self._progress,))
        self.pid = await asyncio.wrap_future(pool.submit(os.getpid))
        try:
            await asyncio.wrap_future(pool.submit(_load, *self._setup))
        except BaseException:
            self.stop()
            raise
        return pool


class Lanes:
    def __init__(self, settings: Settings) -> None:
        self.photos = Lane(settings, seconds=120, niceness=0)
        self.clips = Lane(settings, seconds=1800, niceness=10)
        self.ready = False

    async def start(self) -> None:
        await asyncio.gather(self.photos.start(), self.clips.start())
        self.ready = True

    async def scan(
        self, job_id: int, farmer_id: int, path: Path, stem: Path, words: Words
    ) -> PhotoResult | ClipResult:
        photo = await self.photos.run(job_id, farmer_id, _scan_if_photo, path, stem, words)
        return photo or await self.clips.run(job_id, farmer_id, _scan_clip, path, stem, words)

    async def draw_boxes(
        self, job_id: int, farmer_id: int, path: Path, out: Path, labels: list[str], words: Words
    ) -> int:
        return await self.photos.run(job_id, farmer_id, _draw_boxes, path, out, labels, words)

    def stop(self) -> None:
        self.photos.stop()
        self.clips.stop()


# The rest runs in a child.
_scanner: "Scanner"
_registry: Registry
_progress: "Synchronized[float]"


def _join_parent(progress: "Synchronized[float]") -> None:
    global _progress
    _progress = progress
    # The parent decides when to stop, and a child must not outlive one that was killed.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _load(registry: Registry, device: str, niceness: int) -> None:
    global _scanner, _registry
    start_logging()
    os.nice(niceness)  # Before the runtimes start their threads, which inherit it.
    # The server itself never needs torch.
    from inference.models import Models
    from inference.scanner import Scanner

    _scanner, _registry = Scanner(Models.live(registry, device)), registry
    _scanner.warm_up(clips=niceness > 0)


def _current() -> "Scanner":
    _scanner.models.follow(_registry)
    return _scanner


def _scan_if_photo(path: Path, stem: Path, words: Words) -> PhotoResult | None:
    return _current().answer_photo(path, stem, words) if kind_of(path) == "photo" else None


def _scan_clip(path: Path, stem: Path, words: Words) -> ClipResult:
    def report(share: float) -> None:
        _progress.value = share

    return _current().answer_clip(path, stem, words, report)


def _draw_boxes(path: Path, out: Path, labels: list[str], words: Words) -> int:
    return _current().draw_boxes(path, out, labels, words)
