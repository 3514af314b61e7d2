"""`paddyscan doctor`."""

import typer

from bot.cli.options import start


def doctor() -> None:
    """Check the token, device, weights, disk, content and broker. Exits with 1 if one fails."""
    settings = start()

    from bot.server.doctor import examine

    if not examine(settings):
        raise typer.Exit(1)
