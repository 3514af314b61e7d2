"""`paddyscan models`."""

from typing import Annotated

import typer

from bot.cli.options import start
from inference.errors import InputError


def models(
    rollback: Annotated[bool, typer.Option("--rollback", help="Undo the last promotion.")] = False,
    use: Annotated[str | None, typer.Option(help="Make this version live.")] = None,
) -> None:
    """List the model versions with their figures, or change which is live."""
    registry = start().registry

    from bot.chat.handlers.models import versions

    if rollback and (use := registry.rollback_target()) is None:
        raise InputError("There is no promotion to undo.")
    if use:
        registry.use(use)
    print(versions(registry).text)
