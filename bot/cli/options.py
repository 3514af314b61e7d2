"""The options and the start-up that commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from bot.config.settings import Settings


class Split(StrEnum):
    TRAIN = "train"
    VAL = "val"
    TEST = "test"
    ALL = "all"


class Method(StrEnum):
    TUNED = "tuned"
    FROZEN = "frozen"
    PUBLISHED = "published"


Data = Annotated[Path, typer.Argument(help="Labelled photos: a folder or a zip file.")]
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
    from bot.config.logs import start_logging
    from bot.config.settings import load_settings
    from bot.content.overrides import Follower
    from bot.server.restoring import finish_restore

    start_logging(settings := load_settings())
    finish_restore(settings)  # In mid-swap, a command would find no database and make a new one.
    Follower(settings.data / "content").refresh()
    return settings
