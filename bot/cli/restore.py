"""`paddyscan restore`."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import start
from inference.errors import InputError


def restore(backup: Annotated[Path, typer.Argument(help="A file from `backup`.")]) -> None:
    """Go back to a backup. A running server pauses for it. The replaced data is kept."""
    settings = start()

    from bot.server.restoring import finish_restore
    from storage import backups

    earlier = backups.replaced_folders(settings.data)
    try:
        settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        backups.stage(settings.data, backup)
    except backups.NotABackup:
        raise InputError(f"{backup} is damaged, or is not a paddyscan backup.") from None
    except OSError as error:
        raise InputError(f"Cannot restore {backup}: {error.strerror}.") from error
    finish_restore(settings)
    print("Restored.")
    for folder in set(backups.replaced_folders(settings.data)).difference(earlier):
        print(f"The replaced data is in {folder}.")
