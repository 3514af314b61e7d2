"""`paddyscan import`."""

import json
import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from bot.cli.options import Data, start
from inference.errors import InputError

if TYPE_CHECKING:
    from bot.retraining.import_preview import Preview
    from storage.imports import Batch


def import_(
    data: Data,
    map_: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="NAME=LABEL", help="Read a name so, or skip it. Repeatable."),
    ] = None,
    new_class: Annotated[
        list[str] | None, typer.Option(help="Allow this label that paddyscan lacks. Repeatable.")
    ] = None,
    boxes_on: Annotated[
        Literal["upright", "stored"] | None,
        typer.Option(help="How the labelling tool showed photos that have an EXIF turn."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what was read.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Store without asking.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the counts as JSON.")] = False,
) -> None:
    """Store labelled photos and their boxes as reviewed cases for retraining."""
    settings = start()

    from bot.retraining.import_preview import understand
    from bot.retraining.importing import store
    from inference.data.placing import BoxesOn

    names, way = dict(map(_pair, map_ or [])), BoxesOn(boxes_on) if boxes_on else None
    asking = sys.stdin.isatty() and sys.stdout.isatty() and not (yes or as_json)
    with understand(settings, data, names, new_class or [], way) as preview:
        typer.echo(_described(preview), err=as_json)
        problems = preview.problems
        if dry_run:
            if as_json:
                print(_as_json(preview))
            raise typer.Exit(1 if problems or preview.unknown else 0)
        if asking and preview.photos and not preview.unknown:
            typer.confirm("Store them?", default=True, abort=True)
        stored = store(settings, preview)
    for line in stored.problems:
        typer.echo(line, err=as_json)
    undoing = f"`paddyscan imports --undo {stored.batch.id}` undoes it."
    print(_as_json(stored.batch) if as_json else f"Imported {counted(stored.batch)}. {undoing}")
    if problems or stored.problems:
        raise typer.Exit(1)


def counted(photos: "Preview | Batch") -> str:
    labels = ", ".join(f"{label} {count}" for label, count in photos.labels.items())
    boxes = f" with {photos.boxes} boxes" if photos.boxes else ""
    return f"{photos.photos} photos{boxes}: {labels or 'none'}"


def _pair(text: str) -> tuple[str, str]:
    name, _, label = text.rpartition("=")
    if not name.strip() or not label.strip():
        raise InputError(f"--map takes NAME=LABEL, such as blight=bacterial_leaf_blight: {text!r}")
    return name, label


def _described(preview: "Preview") -> str:
    lines = [f"Found {counted(preview)}."]
    if preview.renamed:
        lines.append(f"Read {', '.join(f'{x} as {y}' for x, y in preview.renamed.items())}.")
    if unknown := preview.unknown:
        lines.append(f"Unknown names: {', '.join(f'{x} {len(y)}' for x, y in unknown.items())}.")
    return "\n".join([*lines, *preview.notes, *preview.problems])


def _as_json(photos: "Preview | Batch") -> str:
    return json.dumps({"photos": photos.photos, "boxes": photos.boxes, "labels": photos.labels})
