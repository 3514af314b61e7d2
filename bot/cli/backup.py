"""`paddyscan backup`."""

import time
import zipfile
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import start
from inference.errors import InputError


def backup(
    to: Annotated[Path, typer.Argument(help="A new file, or a folder for a dated one.")] = Path(),
) -> None:
    """Write the database, media, models and content to a zip. The server may keep running."""
    settings = start()

    from inference.files import replacing
    from storage import backups

    if not settings.database.exists():
        raise InputError(f"There is nothing to back up in {settings.data} (PADDYSCAN_DATA).")
    path = to / time.strftime("paddyscan-%Y%m%d-%H%M%S.zip") if to.is_dir() else to
    if settings.data.resolve() in path.resolve().parents[1:]:
        raise InputError("A backup cannot go into one of the folders that it holds.")
    if path.exists() and not zipfile.is_zipfile(path):
        raise InputError(f"{path} exists and is not a backup. Choose another name.")
    try:
        with replacing(path) as draft, draft.open("wb") as file:
            draft.chmod(0o600)
            backups.write(settings.data, file)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    print(f"Wrote {path}.")
    if path.resolve().parent == settings.data.resolve():
        print("Move it out of the data folder: it is lost with it, and /forget does not reach it.")
