"""`paddyscan scan`."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import start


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
    settings = start()

    from bot.cli.batch import scan_files
    from inference.models.devices import scan_side_by_side
    from inference.pipelines.clip_analysis import ClipOptions

    scan_side_by_side()
    if not scan_files(settings, paths, out, as_json, ClipOptions(every, threshold)):
        raise typer.Exit(1)
