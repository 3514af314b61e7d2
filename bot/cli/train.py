"""`paddyscan train`."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bot.cli.options import Backbone, Data, Method, ModelOut, Recipe, Side, Steps, start
from inference.models.registry import Role

if TYPE_CHECKING:
    from inference.training.photo_trainer import PhotoTraining


commands = typer.Typer(
    help="Train a model. A killed run goes on where it was.", no_args_is_help=True
)


class Trunk(StrEnum):
    DINOV2 = "dinov2"
    DCNN = "dcnn"
    VGG16 = "vgg16"
    RESNET50 = "resnet50"
    RESNET101 = "resnet101"


@commands.command("photo")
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

    training = photo_training(data, recipe, backbone, side, steps, settings.device)
    save_photo_model(out, *training.model())
    print(f"Wrote {out}. To use it, move it to {settings.models / 'photo.safetensors'}.")


@commands.command("clip")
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

    from inference.data.dataset import read_dataset
    from inference.models.classifier.model import PhotoCard
    from inference.models.model_file import load_bundle
    from inference.models.runtime import pick_device
    from inference.tokens import DINOV2_SMALL
    from inference.training.detector.trainer import ClipRecipe, train_detector

    if backbone == Trunk.DINOV2 and not pretrained:
        raise typer.BadParameter("dinov2 is frozen, so it cannot be trained from scratch.")
    # On the classifier's own tuning of DINOv2, one pass over a frame serves both models.
    theirs = load_bundle(settings.registry.base_path(Role.CLASSIFIER), PhotoCard).card.backbone
    shared = theirs if theirs.name == DINOV2_SMALL.name else DINOV2_SMALL
    recipe = ClipRecipe.of(
        shared if backbone == Trunk.DINOV2 else backbone.value, published_schedule
    )
    recipe = replace(recipe, pretrained=pretrained, **_given(side=side, steps=steps))
    train_detector(read_dataset(data), recipe, out, pick_device(settings.device))
    print(f"Wrote {out}. To use it, move it to {settings.models / 'clip.safetensors'}.")


def photo_training(
    data: Path,
    method: Method,
    backbone: str | None,
    side: int | None,
    steps: int | None,
    device: str,
) -> "PhotoTraining":
    from inference.data.dataset import read_dataset, read_separated
    from inference.models.runtime import pick_device
    from inference.tokens import BackboneSpec
    from inference.training import recipe as recipes
    from inference.training.photo_trainer import PhotoTraining

    samples = read_dataset(data)
    recipe = recipes.preset(method.value, sum(sample.split == "train" for sample in samples))
    spec = BackboneSpec(name=backbone, layers=(-1,)) if backbone else None
    changes = _given(backbone=spec, side=side, steps=steps)
    recipe = replace(recipe, separated=tuple(sorted(read_separated(data))), **changes)
    return PhotoTraining(samples, recipe, pick_device(device))


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
