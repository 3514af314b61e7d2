"""The commands by which a deployment learns, and watches how that goes."""

import os
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from bot.model_commands import Data, ReportOut, Side, Steps, start
from inference.errors import InputError

commands = typer.Typer()


@commands.command("import")
def import_(
    data: Data,
    new_class: Annotated[
        list[str] | None, typer.Option(help="Allow this label that the model lacks. Repeatable.")
    ] = None,
) -> None:
    """Store labelled photos, and any COCO boxes.json, as reviewed cases for retraining."""
    settings = start()

    from bot.importing import import_photos

    if not import_photos(settings, data, new_class or []):
        raise typer.Exit(1)


@commands.command("retrain")
def retrain(
    as_json: Annotated[bool, typer.Option("--json", help="Print the outcome as JSON.")] = False,
    whole: Annotated[
        bool, typer.Option("--whole", help="Fine-tune the whole classifier. Hours on a CPU.")
    ] = False,
    steps: Steps = None,
) -> None:
    """Retrain on local cases now, and promote the new model if it is better."""
    os.nice(19)  # Before any thread starts, since each keeps the priority that it was born with.
    settings = start()

    from bot import retraining
    from bot.chat.models import outcome
    from inference.learning.gate import DECISIONS

    decisions = retraining.retrain_whole(settings, steps) if whole else retraining.retrain(settings)
    print(DECISIONS.dump_json(decisions).decode() if as_json else outcome(decisions).text)


@commands.command("models")
def models(
    rollback: Annotated[bool, typer.Option("--rollback", help="Undo the last promotion.")] = False,
    use: Annotated[str | None, typer.Option(help="Make this version live.")] = None,
) -> None:
    """List the model versions with their figures, or change which is live."""
    registry = start().registry

    from bot.chat.models import versions

    if rollback and (use := registry.rollback_target()) is None:
        raise InputError("There is no promotion to undo.")
    if use:
        registry.use(use)
    print(versions(registry).text)


@commands.command("metrics")
def metrics(
    days: Annotated[int, typer.Option(min=1, help="How far back to look.")] = 7,
    out: Annotated[Path, typer.Option(help="Where to write the plots.")] = Path("metrics.png"),
) -> None:
    """Print the metric report that admins get."""
    settings = start()

    from bot.chat.metrics import metric_report
    from storage.database import connect

    out.parent.mkdir(parents=True, exist_ok=True)
    with closing(connect(settings.database)) as db:
        report = metric_report(db, days, out)
    print(report.title, report.text, sep="\n")


@commands.command("study")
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

    from inference.runtime import pick_device
    from inference.study.design import Design
    from inference.study.report import run_study
    from inference.training.dataset import read_dataset

    design = Design.of(
        read_dataset(data), symptoms or ["leaf_blast", "neck_blast"], repeats, epochs, side
    )
    print(run_study(design, backbones or [], pick_device(settings.device), out))
    print(f"Wrote {out / 'study.html'} and {out / 'study.json'}.")
