"""`paddyscan train` and `paddyscan evaluate`."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from bot.settings import Settings
    from inference.training.photo_trainer import PhotoTraining

train = typer.Typer(help="Train a model. A killed run goes on where it was.", no_args_is_help=True)
evaluate = typer.Typer(help="Measure a model, as JSON and an HTML report.", no_args_is_help=True)


class Split(StrEnum):
    TRAIN = "train"
    VAL = "val"
    TEST = "test"
    ALL = "all"


class Method(StrEnum):
    TUNED = "tuned"
    FROZEN = "frozen"
    PUBLISHED = "published"


class Trunk(StrEnum):
    DINOV2 = "dinov2"
    DCNN = "dcnn"
    VGG16 = "vgg16"
    RESNET50 = "resnet50"
    RESNET101 = "resnet101"


Data = Annotated[Path, typer.Argument(help="A folder with photos.csv, or one folder a label.")]
ModelOut = Annotated[Path, typer.Option(help="Where to write the model.")]
ReportOut = Annotated[Path, typer.Option(help="The folder for the reports.")]
Model = Annotated[Path | None, typer.Option(help="A model file, instead of the live model.")]
Steps = Annotated[int | None, typer.Option(min=1, help="How long to train.")]
Side = Annotated[int | None, typer.Option(min=56, help="Pictures are scaled to this square.")]
Backbone = Annotated[str | None, typer.Option(help="A timm model name, instead of DINOv2-S.")]
Recipe = Annotated[
    Method,
    typer.Option(help="Fine-tune the backbone, leave it frozen, or train the published ResNet-50."),
]
SplitOption = Annotated[Split, typer.Option(help="Which photos to score.")]


def start() -> "Settings":
    from bot.logs import start_logging
    from bot.settings import load_settings

    start_logging(settings := load_settings())
    return settings


@train.command("photo")
def train_photo(
    data: Data,
    out: ModelOut = Path("photo.safetensors"),
    recipe: Recipe = Method.TUNED,
    backbone: Backbone = None,
    side: Side = None,
    steps: Steps = None,
) -> None:
    """Train and calibrate the classifier."""
    settings = start()

    from inference.training.photo_trainer import save_photo_model

    training = _photo_training(data, recipe, backbone, side, steps, settings.device)
    save_photo_model(out, *training.model())
    print(f"Wrote {out}. To use it, move it to {settings.models / 'photo.safetensors'}.")


@train.command("clip")
def train_clip(
    data: Data,
    out: ModelOut = Path("clip.safetensors"),
    backbone: Annotated[
        Trunk, typer.Option(help="All but dinov2 train end to end.")
    ] = Trunk.DINOV2,
    pretrained: Annotated[
        bool, typer.Option("--pretrained/--from-scratch", help="For VGG and ResNet.")
    ] = True,
    published_schedule: Annotated[bool, typer.Option(help="SGD as in Li et al. 2020.")] = False,
    side: Side = None,
    steps: Steps = None,
) -> None:
    """Train the Faster R-CNN on the photos that have boxes."""
    settings = start()

    from inference.bundle import load_bundle
    from inference.photo.classifier import PhotoCard
    from inference.runtime import pick_device
    from inference.tokens import DINOV2_SMALL
    from inference.training.clip_trainer import ClipRecipe, train_detector
    from inference.training.dataset import read_dataset

    if backbone == Trunk.DINOV2 and not pretrained:
        raise typer.BadParameter("dinov2 is frozen, so it cannot be trained from scratch.")
    # On the classifier's own tuning of DINOv2, one pass over a frame serves both models.
    theirs = load_bundle(settings.registry.base_path("photo"), PhotoCard).card.backbone
    shared = theirs if theirs.name == DINOV2_SMALL.name else DINOV2_SMALL
    recipe = ClipRecipe.of(
        shared if backbone == Trunk.DINOV2 else backbone.value, published_schedule
    )
    recipe = replace(recipe, pretrained=pretrained, **_given(side=side, steps=steps))
    train_detector(read_dataset(data), recipe, out, pick_device(settings.device))
    print(f"Wrote {out}. To use it, move it to {settings.models / 'clip.safetensors'}.")


@evaluate.command("photo")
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

    from inference.evaluation.photo_evaluation import evaluate_left_out, evaluate_photos
    from inference.photo.classifier import Classifier
    from inference.runtime import pick_device
    from inference.training.dataset import read_dataset

    device = pick_device(settings.device)
    if leave_out:
        training = _photo_training(data, recipe, backbone, side, steps, settings.device)
        figures = evaluate_left_out(training, leave_out, split, out)
        _print(figures["summary"] | {"mean_accuracy": figures["mean_accuracy"]}, out / "left-out")
    else:
        samples = [x for x in read_dataset(data, unsplit_as=split) if split in (Split.ALL, x.split)]
        classifier = Classifier.load(model or settings.registry.live_path("photo"), device)
        _print(evaluate_photos(classifier, samples, spoil, device, out)["summary"], out / "photo")


@evaluate.command("clip")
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

    from inference.clip.scanning import ClipOptions
    from inference.evaluation.clip_evaluation import evaluate_clips
    from inference.models import Models

    paths = settings.registry.live_paths()
    models = Models(paths._replace(clip=model or paths.clip), settings.device)
    figures = evaluate_clips(data, models, split, clips, ClipOptions(every, threshold), out)
    parts = figures.get("photos", {}) | figures.get("clips", {})
    flat = {name: value for name, value in parts.items() if not isinstance(value, dict)}
    _print(flat | parts.get("total", {}), out / "clip")


def _photo_training(
    data: Path,
    method: Method,
    backbone: str | None,
    side: int | None,
    steps: int | None,
    device: str,
) -> "PhotoTraining":
    from inference.runtime import pick_device
    from inference.tokens import BackboneSpec
    from inference.training import recipe as recipes
    from inference.training.dataset import read_dataset, read_separated
    from inference.training.photo_trainer import PhotoTraining

    samples = read_dataset(data)
    recipe = recipes.preset(method.value, sum(sample.split == "train" for sample in samples))
    spec = BackboneSpec(name=backbone, layers=(-1,)) if backbone else None
    changes = _given(backbone=spec, side=side, steps=steps)
    recipe = replace(recipe, separated=tuple(sorted(read_separated(data))), **changes)
    return PhotoTraining(samples, recipe, pick_device(device))


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _print(figures: dict[str, Any], report: Path) -> None:
    from inference.evaluation.report import listing

    for name, value in listing(figures)[1:]:
        print(f"{name:<32} {value}")
    print(f"Wrote {report}.html and {report}.json.")
