"""The commands that look after a deployment."""

import time
import zipfile
from pathlib import Path
from typing import Annotated

import typer

from bot.model_commands import start
from inference.errors import InputError

commands = typer.Typer()


@commands.command()
def worker() -> None:
    """Scan for the server that shares PADDYSCAN_BROKER."""
    settings = start()
    if settings.broker is None:
        raise InputError("Set PADDYSCAN_BROKER to the Redis or Valkey URL that the server uses.")

    import asyncio

    from bot.lanes.remote_worker import work

    asyncio.run(work(settings))


@commands.command()
def backup(
    to: Annotated[Path, typer.Argument(help="A new file, or a folder for a dated one.")] = Path(),
) -> None:
    """Write the database, media and models to one zip file. The server may keep running."""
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


@commands.command()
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


@commands.command()
def doctor() -> None:
    """Check the token, device, weights, disk and broker. The exit status is 1 if one fails."""
    settings = start()

    from bot.ops.doctor import examine

    if not examine(settings):
        raise typer.Exit(1)
