"""`paddyscan restore`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import start
from inference.errors import InputError


def restore(backup: Annotated[Path, typer.Argument(help="A file from `backup`.")]) -> None:
    """Go back to a backup. A running server pauses for it. The replaced data is kept."""
    settings = start()

    from filelock import FileLock, Timeout

    from storage import backups

    try:
        settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        backups.stage(settings.data, backup)
    except backups.NotABackup:
        raise InputError(f"{backup} is damaged, or is not a paddyscan backup.") from None
    except OSError as error:
        raise InputError(f"Cannot restore {backup}: {error.strerror}.") from error
    while backups.is_staged(settings.data):
        # A running server swaps it in itself. Waiting keeps us off its lock as it starts over.
        time.sleep(1)
        try:
            with FileLock(settings.serve_lock, blocking=False):
                backups.swap_in(settings.data)
        except Timeout:
            continue
    print(f"Restored. The replaced data is in a before-restore folder in {settings.data}.")
