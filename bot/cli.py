"""The `paddyscan` command. Each subcommand imports what it needs, so that --help is instant."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from bot import learning_commands, model_commands
from bot.ops import commands as ops_commands
from inference.errors import InputError

app = typer.Typer(
    help="Diagnose rice diseases and pests from photos and clips.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(model_commands.train, name="train")
app.add_typer(model_commands.evaluate, name="evaluate")
app.add_typer(learning_commands.commands)
app.add_typer(ops_commands.commands)


@app.command()
def serve() -> None:
    """Serve the page and the HTTP API, and the Telegram bot once a token is set."""
    import asyncio

    from bot import server

    asyncio.run(server.serve(model_commands.start()))


@app.command()
def scan(
    paths: Annotated[list[Path], typer.Argument(help="Photos, clips and folders of them.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")] = False,
    out: Annotated[Path | None, typer.Option(help="Write the labelled files here.")] = None,
    every: Annotated[
        float | None,
        typer.Option(min=0, help="In clips, detect at this interval in seconds; 0 is every frame."),
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(min=0, max=1, help="In clips, the lowest score to report.")
    ] = None,
) -> None:
    """Scan files, and store nothing. The exit status is 1 if any could not be read."""
    settings = model_commands.start()

    from bot.batch import scan_files
    from inference.clip.scanning import ClipOptions

    if not scan_files(settings, paths, out, as_json, ClipOptions(every, threshold)):
        raise typer.Exit(1)


def main() -> None:
    try:
        app()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
