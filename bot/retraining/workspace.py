"""A retraining's lock, and its scratch folder, which alone holds copies of farmers' pictures."""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from bot.config.settings import Settings
from inference.errors import InputError
from storage.backups import SCRATCH


def sole_run(settings: Settings) -> AbstractContextManager[object]:
    try:
        return _lock(settings).acquire(timeout=1)  # An erasure holds it for a moment.
    except Timeout:
        raise InputError("A retraining is already running.") from None


def is_running(settings: Settings) -> bool:
    try:
        with _lock(settings).acquire(blocking=False):
            return False
    except Timeout:
        return True


@contextmanager
def scratch_folder(settings: Settings) -> Iterator[Path]:
    shutil.rmtree(scratch := settings.models / SCRATCH, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def remove_abandoned_scratch(settings: Settings) -> None:
    """Deletes what a killed retraining left. Raises TimeoutError while one is running."""
    if (scratch := settings.models / SCRATCH).exists():
        with _lock(settings).acquire(blocking=False):
            shutil.rmtree(scratch)


def _lock(settings: Settings) -> BaseFileLock:
    return FileLock(settings.models / "retrain.lock")
