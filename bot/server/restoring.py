"""Finishes a restore: the server does it if one is running, and otherwise the next command."""

import logging
import sqlite3
import time
from contextlib import suppress

from filelock import FileLock, Timeout

from bot.config.settings import Settings
from inference.errors import InputError
from inference.models.registry import Registry
from storage import backups

log = logging.getLogger(__name__)
PATIENCE_SECONDS = 120
"""A server drains its requests, scans and replies before it swaps."""


def finish_restore(settings: Settings) -> None:
    """Returns once no backup is waiting to be swapped in."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while backups.staged(settings.data):
        if time.monotonic() > deadline:
            raise InputError(f"The server has not finished restoring {settings.data}. Restart it.")
        with suppress(Timeout), FileLock(settings.serve_lock, timeout=0.2):
            swap_in(settings)


def swap_in(settings: Settings) -> None:
    """Only for the holder of the server's lock."""
    if (staged := backups.staged(settings.data)) is None:
        return
    try:
        Registry(staged / settings.models.name).follow(settings.registry)
        kept = backups.swap_in(settings.data)
    except (OSError, sqlite3.OperationalError) as error:
        raise InputError(f"Cannot finish restoring {settings.data}: {error}.") from error
    log.info("Restored a backup.%s", f" What it replaced is in {kept}." if kept else "")
