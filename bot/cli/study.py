"""`paddyscan study`."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import Data, ReportOut, Side, start


def study(
    data: Data,
    symptoms: Annotated[
        list[str] | None,
        typer.Option("--symptom", help="A label, or a value of the `symptom` column. Repeatable."),
    ] = None,
    backbones: Annotated[
        list[str] | None,
        typer.Option("--backbone", help="A timm model to compare, or `published`. Repeatable."),
    ] = None,
    repeats: Annotated[int, typer.Option(min=2, help="Runs of each configuration.")] = 3,
    epochs: Annotated[int, typer.Option(min=4, help="Epochs of each run.")] = 10,
    side: Side = None,
    out: ReportOut = Path("evaluation"),
) -> None:
    """Find out whether symptoms should be one class or several, and compare backbones."""
    settings = start()

    from inference.data.dataset import read_dataset
    from inference.models.devices import pick_device
    from inference.research.study.design import Design
    from inference.research.study.report import run_study

    design = Design.of(
        read_dataset(data), symptoms or ["leaf_blast", "neck_blast"], repeats, epochs, side
    )
    print(run_study(design, backbones or [], pick_device(settings.device), out))
    print(f"Wrote {out / 'study.html'} and {out / 'study.json'}.")
