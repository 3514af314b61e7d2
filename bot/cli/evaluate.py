"""`paddyscan evaluate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from bot.cli.evaluate_dialogue import evaluate_dialogue
from bot.cli.options import (
    Backbone,
    Data,
    Method,
    Model,
    Recipe,
    ReportOut,
    Side,
    Split,
    SplitOption,
    Steps,
    start,
)
from bot.cli.train import photo_training

commands = typer.Typer(help="Measure a model, as JSON and an HTML report.", no_args_is_help=True)


@commands.command("photo")
def evaluate_photo(
    data: Data,
    out: ReportOut = Path("evaluation"),
    model: Model = None,
    split: SplitOption = Split.TEST,
    spoil: Annotated[
        int, typer.Option(min=0, help="Also blur, darken and overexpose this many.")
    ] = 0,
    leave_out: Annotated[
        list[str] | None,
        typer.Option(help="Train without this source and score on it. Repeatable."),
    ] = None,
    recipe: Recipe = Method.TUNED,
    backbone: Backbone = None,
    side: Side = None,
    steps: Steps = None,
) -> None:
    """Measure the classifier. --recipe, --backbone, --side and --steps are for --leave-out."""
    settings = start()

    from inference.data.dataset import read_dataset
    from inference.evaluation.photo_evaluation import evaluate_left_out, evaluate_photos
    from inference.models.loaded import Models

    if leave_out:
        training = photo_training(data, recipe, backbone, side, steps, settings.device)
        figures = evaluate_left_out(training, leave_out, split, out)
        _print(figures["summary"] | {"mean_accuracy": figures["mean_accuracy"]}, out / "left-out")
    else:
        samples = [x for x in read_dataset(data, unsplit_as=split) if split in (Split.ALL, x.split)]
        paths = settings.registry.live_paths()
        paths = paths._replace(photo=model or paths.photo)
        models = Models(paths, settings.device, 1, settings.large_models)
        _print(evaluate_photos(models, samples, spoil, out)["summary"], out / "photo")


@commands.command("clip")
def evaluate_clip(
    data: Annotated[Path, typer.Argument(help="Annotated clips, or photos with boxes.json.")],
    out: ReportOut = Path("evaluation"),
    model: Model = None,
    split: SplitOption = Split.TEST,
    clips: Annotated[int, typer.Option(min=0, help="How many clips to film from the photos.")] = 24,
    every: Annotated[float | None, typer.Option(min=0, help="As for scan.")] = None,
    threshold: Annotated[float | None, typer.Option(min=0, max=1, help="As for scan.")] = None,
) -> None:
    """Measure the detector on photos, and the whole pipeline on clips."""
    settings = start()

    from inference.evaluation.clip_evaluation import evaluate_clips
    from inference.models.loaded import Models
    from inference.pipelines.clip_analysis import ClipOptions

    paths = settings.registry.live_paths()
    paths = paths._replace(clip=model or paths.clip)
    models = Models(paths, settings.device, large_models=False)  # Clips do not use them.
    figures = evaluate_clips(data, models, split, clips, ClipOptions(every, threshold), out)
    parts = figures.get("photos", {}) | figures.get("clips", {})
    flat = {name: value for name, value in parts.items() if not isinstance(value, dict)}
    groups = figures.get("clips_of_one_label", {}).get("verdicts", {})
    line = "{diagnosed_right} diagnosed right and {diagnosed_wrong} wrong, of {clips} clips"
    verdicts = {f"labels {name}": line.format(**counts) for name, counts in groups.items()}
    _print(flat | parts.get("total", {}) | verdicts, out / "clip")


commands.command("dialogue")(evaluate_dialogue)


def _print(figures: dict[str, Any], report: Path) -> None:
    from inference.evaluation.report import listing

    for name, value in listing(figures)[1:]:
        print(f"{name:<32} {value}")
    print(f"Wrote {report}.html and {report}.json.")
