"""`paddyscan retrain`."""

import os
from typing import Annotated

import typer

from bot.cli.options import (
    Steps,
    start,
)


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

    from bot.chat.handlers.models import outcome
    from bot.retraining import runs
    from inference.models.promotion import DECISIONS

    decisions = runs.retrain_whole(settings, steps) if whole else runs.retrain(settings)
    print(DECISIONS.dump_json(decisions).decode() if as_json else outcome(decisions).text)
