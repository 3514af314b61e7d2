"""What runs in an executor's child process."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path
from typing import TYPE_CHECKING

from bot.config.logs import start_logging
from bot.config.settings import Settings
from bot.jobs.executors.requests import ScanOutcome, ScanRequest
from inference import outputs
from inference.errors import MediaError
from inference.files import is_disk_full
from inference.media import voice
from inference.media.kinds import kind_of
from inference.models.registry import ModelPaths
from inference.result import Kind

if TYPE_CHECKING:
    from inference.models.live import LiveModels
    from inference.models.loaded import Models

log = logging.getLogger(__name__)
CLIP_NICENESS = 10
_live: "LiveModels"
_threads: ThreadPoolExecutor
_progress: "Synchronized[float]"


@dataclass(frozen=True)
class Task:
    request: ScanRequest
    path: Path
    stem: Path
    models: ModelPaths


def initialise(progress: "Synchronized[float]") -> None:
    global _progress
    _progress = progress
    # The parent decides when to stop, and a child must not outlive one that was killed.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def load(settings: Settings, kind: Kind) -> int:
    """Loads the models, and returns how many requests this process can run at once."""
    global _live, _threads
    start_logging(settings)
    if kind == "clip":
        os.nice(CLIP_NICENESS)  # Before the runtimes start their threads, which inherit it.
    # Imported here, since the server imports this module and must not load torch.
    from inference.models.devices import scan_side_by_side
    from inference.models.live import LiveModels
    from inference.pipelines.warm_up import warm_up

    scan_side_by_side()
    _live = LiveModels(settings.device, settings.large_models)
    _live.use(settings.registry.live_paths(), lambda models: warm_up(models, kind))
    capacity = _live.pictures_at_once if kind == "photo" else 1
    _threads = ThreadPoolExecutor(capacity)
    return capacity


def run_batch(tasks: Sequence[Task]) -> list[ScanOutcome]:
    return list(_threads.map(_run, tasks))


def _run(task: Task) -> ScanOutcome:
    try:
        return _live.use(task.models, partial(_scan, task))
    except MediaError as error:
        return ScanOutcome.refused(error)
    except Exception as error:
        if task.path.exists():  # Otherwise its sender has had it erased.
            log.exception("A scan failed.")
        return ScanOutcome(fault="disk_full" if is_disk_full(error) else "bug")


def _scan(task: Task, models: "Models") -> ScanOutcome:
    from inference.pipelines.clip import answer_clip
    from inference.pipelines.photo import answer_photo, draw_boxes

    request, path, stem = task.request, task.path, task.stem
    if request.task == "voice":
        return ScanOutcome(seconds=voice.convert(path, outputs.named(stem, voice.ENDING)))
    if request.task == "boxes":
        return ScanOutcome(marks=draw_boxes(models, path, stem, request.labels, request.words))
    if kind_of(path) == "photo":
        return ScanOutcome(result=answer_photo(models, path, stem, request.words))
    return ScanOutcome(result=answer_clip(models, path, stem, request.words, _report_progress))


def _report_progress(share: float) -> None:
    _progress.value = share


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
