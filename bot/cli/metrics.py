"""`paddyscan metrics`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import start


def metrics(
    days: Annotated[int, typer.Option(min=1, help="How far back to look.")] = 7,
    out: Annotated[Path, typer.Option(help="Where to write the plots.")] = Path("metrics.png"),
) -> None:
    """Print the metric report that admins get."""
    settings = start()

    from bot.reports.metrics import metric_report
    from storage.database import connect

    out.parent.mkdir(parents=True, exist_ok=True)
    with closing(connect(settings.database)) as db:
        report = metric_report(db, days, out)
    print(*report, sep="\n")
