"""`paddyscan export`."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import start
from inference.errors import InputError


def export(file: Annotated[Path, typer.Argument(help="The zip file to write.")]) -> None:
    """Write the reviewed photos as a zip file that `import` and `train` read."""
    settings = start()

    from bot.retraining.exporting import export_reviewed

    if file.exists():
        raise InputError(f"{file} exists already. Name a new zip file.")
    print(f"Exported {export_reviewed(settings, file)} photos to {file}.")
