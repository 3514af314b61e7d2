"""What runs in a lane's child process."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path
from typing import TYPE_CHECKING

from bot.lanes.orders import Order, Outcome
from bot.logs import start_logging
from bot.settings import Settings
from inference.errors import MediaError
from inference.files import is_disk_full
from inference.media.kinds import kind_of
from inference.registry import ModelPaths
from inference.result import Kind

if TYPE_CHECKING:
    from inference.scanner import Scanner
    from inference.scanners import Scanners

log = logging.getLogger(__name__)
CLIP_NICENESS = 10
_scanners: "Scanners"
_threads: ThreadPoolExecutor
_progress: "Synchronized[float]"


@dataclass(frozen=True)
class Piece:
    order: Order
    path: Path
    stem: Path
    models: ModelPaths


def join_parent(progress: "Synchronized[float]") -> None:
    global _progress
    _progress = progress
    # The parent decides when to stop, and a child must not outlive one that was killed.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def load(settings: Settings, kind: Kind) -> int:
    """Returns how many orders it can do at once."""
    global _scanners, _threads
    start_logging(settings)
    if kind == "clip":
        os.nice(CLIP_NICENESS)  # Before the runtimes start their threads, which inherit it.
    from inference.scanners import Scanners  # The server itself never needs torch.

    _scanners = Scanners(settings.device)
    _scanners.use(settings.registry.live_paths(), lambda scanner: scanner.warm_up(kind))
    capacity = _scanners.pictures_at_once if kind == "photo" else 1
    _threads = ThreadPoolExecutor(capacity)
    return capacity


def fulfil(pieces: Sequence[Piece]) -> list[Outcome]:
    return list(_threads.map(_outcome, pieces))


def _outcome(piece: Piece) -> Outcome:
    try:
        return _scanners.use(piece.models, lambda scanner: _work(scanner, piece))
    except MediaError as error:
        return Outcome(refusal=(error.sentence, error.values))
    except Exception as error:
        log.exception("A scan failed.")
        return Outcome(fault="disk_full" if is_disk_full(error) else "bug")


def _work(scanner: "Scanner", piece: Piece) -> Outcome:
    order, path, stem = piece.order, piece.path, piece.stem
    if order.task == "boxes":
        return Outcome(marks=scanner.draw_boxes(path, stem, order.labels, order.words))
    if order.task == "clip":
        return Outcome(result=scanner.answer_clip(path, stem, order.words, _report))
    is_photo = kind_of(path) == "photo"
    return Outcome(result=scanner.answer_photo(path, stem, order.words) if is_photo else None)


def _report(share: float) -> None:
    _progress.value = share


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
