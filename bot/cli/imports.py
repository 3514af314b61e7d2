"""`paddyscan imports`."""

import time
from typing import Annotated

import typer

from bot.cli.import_ import counted
from bot.cli.options import start


def imports(
    undo: Annotated[
        int | None, typer.Option(metavar="NUMBER", help="Undo the import with this number.")
    ] = None,
) -> None:
    """List the imports, newest first, or undo one."""
    settings = start()

    from bot.retraining import importing

    if undo is not None:
        print(f"Undid the import of {counted(importing.undo(settings, undo))}.")
        return
    batches = importing.batches(settings)
    for batch in batches:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(batch.created))
        print(f"{batch.id}  {when}  {batch.name}  {counted(batch)}")
    if not batches:
        print("Nothing has been imported.")
