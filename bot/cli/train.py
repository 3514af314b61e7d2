"""`paddyscan train`."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bot.cli.options import Backbone, Data, Method, ModelOut, Recipe, Side, Steps, start
from inference.models.registry import Role

if TYPE_CHECKING:
    from bot.config.settings import Settings
    from inference.tokens import BackboneSpec
    from inference.training.classifier.trainer import PhotoTraining


commands = typer.Typer(
    help="Train a model. A killed run goes on where it was.", no_args_is_help=True
)


class DetectorBackbone(StrEnum):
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

    from inference.training.classifier.trainer import save_photo_model

    training = photo_training(data, recipe, backbone, side, steps, settings.device)
    save_photo_model(out, *training.model())
    print(f"Wrote {out}. To use it, move it to {settings.models / 'photo.safetensors'}.")


@commands.command("clip")
def train_clip(
    data: Data,
    out: ModelOut = Path("clip.safetensors"),
    backbone: Annotated[
        DetectorBackbone, typer.Option(help="All but dinov2 train end to end.")
    ] = DetectorBackbone.DINOV2,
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
    from inference.models.devices import pick_device
    from inference.research.published_detector import (
        END_TO_END,
        PublishedSchedule,
        train_cnn_detector,
    )
    from inference.training.detector.examples import training_views
    from inference.training.detector.recipe import DetectorRecipe
    from inference.training.detector.trainer import save_detector, train_detector, train_on_views

    with_cnn = backbone != DetectorBackbone.DINOV2
    if not with_cnn and not pretrained:
        raise typer.BadParameter("dinov2 is frozen, so it cannot be trained from scratch.")
    ours = END_TO_END if with_cnn else DetectorRecipe()
    recipe = PublishedSchedule() if published_schedule else ours
    recipe = replace(recipe, **_given(side=side, steps=steps))
    samples, device = read_dataset(data), pick_device(settings.device)
    if with_cnn:
        views = training_views(samples)
        detector = train_cnn_detector(views, backbone.value, pretrained, recipe, device)
    elif published_schedule:
        detector = train_on_views(training_views(samples), _dinov2(settings), recipe, device)
    else:
        detector = train_detector(samples, _dinov2(settings), recipe, device)
    save_detector(out, detector)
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
    from inference.models.devices import pick_device
    from inference.research.published_classifier import PublishedTraining, published_recipe
    from inference.tokens import BackboneSpec
    from inference.training.classifier.recipe import FROZEN, PhotoRecipe
    from inference.training.classifier.trainer import FrozenTraining, PhotoTraining

    samples = read_dataset(data)
    training, recipe = {
        Method.TUNED: (PhotoTraining, PhotoRecipe()),
        Method.FROZEN: (FrozenTraining, FROZEN),
        Method.PUBLISHED: (PublishedTraining, published_recipe(samples)),
    }[method]
    spec = BackboneSpec(name=backbone, layers=(-1,)) if backbone else None
    changes = _given(backbone=spec, side=side, steps=steps)
    recipe = replace(recipe, separated=tuple(sorted(read_separated(data))), **changes)
    return training(samples, recipe, pick_device(device))


def _dinov2(settings: "Settings") -> "BackboneSpec":
    """The classifier's own tuning of it, so that one pass over a frame serves both models."""
    from inference.models.classifier.model import PhotoCard
    from inference.models.model_file import load_bundle
    from inference.tokens import DINOV2_SMALL

    spec = load_bundle(settings.registry.base_path(Role.CLASSIFIER), PhotoCard).card.backbone
    return spec if spec.name == DINOV2_SMALL.name else DINOV2_SMALL


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
