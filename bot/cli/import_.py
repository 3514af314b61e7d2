"""`paddyscan import`."""

from typing import Annotated

import typer

from bot.cli.options import Data, start


def import_(
    data: Data,
    new_class: Annotated[
        list[str] | None, typer.Option(help="Allow this label that the model lacks. Repeatable.")
    ] = None,
) -> None:
    """Store labelled photos, and any COCO boxes.json, as reviewed cases for retraining."""
    settings = start()

    from bot.retraining.importing import import_photos

    if not import_photos(settings, data, new_class or []):
        raise typer.Exit(1)
